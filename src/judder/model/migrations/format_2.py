"""From format 2 to 3, which lists the assessors and gives each its settings.

Numbers that were constants in the release that wrote the file are written out here, so that its verdicts stay.
"""

import math
from typing import Any

import numpy as np

from judder.model.migrations.part import Part

_RATING = {
    "danger_db": 8.0,
    "impacts_db": 5.0,
    "impacts": 3.0,
    "danger_mm_s": math.inf,
    "band_louder_db": 9.0,
    "quieter_db": -10.0,
    "running_in_db": -5.0,
    "running_in_index": 3.0,
}
_TRACER = {
    "bands": ((0.0, 0.1), (0.1, 0.2), (0.2, 0.3), (0.3, 0.4)),
    "tapered": 0.08,
    "level_points": 128,
    "cell_bins": 16,
    "tone_ratio": 8.0,
    "clip_ratio": 10.0,
    "half_taps": 8,
    "kaiser_beta": 6.0,
}
_BY_ANGLE = {
    "shortest_steps": 256,
    "slowest_share": 0.25,
    "at_rest_share": 0.02,
    "piece_lengths": (0.5, 1.1),
    "residual_band": 0.4,
    "residual_edge": 50,
    "oversample": 3,
    "floor_pieces": 6,
    "line_sigmas": 2.5,
    "pattern_sigmas": 2.0,
    "part_clip": 4.0,
    "part_floor_lines": 6,
}
_BY_PHASE = {
    "clip_drifts": 2.0,
    "segment": 32,
    "bands": 7,
    "top_quantile": 0.9,
    "dwell_frames": 7,
    "fewest_judged": 16,
    "warp_cost": 4.0,
}
_HARMONIC_FAMILIES = {
    "harmonics": 4,
    "slip": 0.015,
    "slip_steps": 13,
    "speed_range": 1.18,
    "speed_steps": 67,
    "shaft_weight": 2.0,
    "oversample": 2,
    "headroom": 1.1,
    "fewest_bins": 96,
    "floor_pieces": 6,
}
_WEAR = {
    "fewest_blocks": 10,
    "correlation_s": 0.5,
    "friction_priors": (10.0, 0.1),
    "payload_priors": (0.03, 0.12, 0.5),
    "load_error": 0.04,
    "largest_load_change": 1.5,
    "error_per_degree": 0.005,
    "noise_allowance": 1.5,
    "misfit_errors": (0.7, 0.7, 0.15),
    "jolt_error": 0.15,
    "backlash_travel_s": 0.01,
    "fewest_reversals": 3,
    "ripple_bin_s": 0.0025,
    "ripple_bins": (64, 65536),
    "ripple_trend_s": 0.5,
    "ripple_oversample": 4,
    "fewest_ripple_cycles": 8,
    "fewest_bins_per_cycle": 4,
    "crawl": math.inf,
    "slow_share": 0.75,
    "lone_slowness": 0.5,
}
_JOINT_CEILINGS = {
    "danger": math.inf,
    "speed_error": 0.0,
    "unexplained_shared": math.inf,
    "shared_over_least": 2.0,
    "warm_shared": math.inf,
    "shared_per_degree": 0.03,
    "mixups": None,
}
_JOINT_SIGNALS = {
    "frozen_s": 0.5,
    "frozen_speed_change": 0.5,
    "compared_speed": 0.2,
    "compared_s": 0.5,
    "speed_mismatch": 0.6,
    "mismatch_share": 0.75,
}
_UNSTATED_IN_FORMAT_1: dict[str, dict[str, Any]] = {
    "conditions": {"orders": {}, "position": None, "speeds": None},
    "input": {"to_shaft": None},
    "inputs": {"motion_points": 0, "rate_error": 0.0},
    "order-spectrum": {"filters": None, "pooled": False},
}
"""The fields that the migration from format 1 leaves to their defaults."""


def from_format_2(part: Part) -> None:
    fields = part.fields
    for name, value in _UNSTATED_IN_FORMAT_1.get(part.kind, {}).items():
        fields.setdefault(name, value)
    match part.kind:
        case "model":
            _list_assessors(fields)
        case "screen":
            state, validity = fields["run_state"].fields, fields["validity"].fields
            del validity["idle_level"]
            settings = _moved(fields, "bad_share", "lasting_share") | _moved(state, "idle_level", "rest_speed")
            settings |= _moved(validity, "dead_level") | {"commanded_speed": 0.5, "commanded_rpm": 60.0}
            settings["quiet_level"], state["noise_rms"] = 0.5, np.zeros_like(state["running_rms"])
            validity |= {"silent_rms": np.zeros_like(validity["stuck"]), "falls_silent": np.zeros(1, bool)}
            fields["settings"] = Part("screen-settings", settings)
        case "conditions":
            fields["rpm_is_live"] = np.zeros(len(fields["rpm"]), bool)
        case "mishaps":
            fields |= {"mains_hz": (50.0, 60.0), "mains_wander": 0.002, "hum_harmonics": (1, 3, 5), "trend_terms": 4}
            fields |= {"shaft_harmonics": 4, "hum_share": 0.25, "hum_mm_s": 4.5}
            fields |= {"unit_factors": (9.80665, 1 / 9.80665, 1e3, 1e-3), "bands": 32, "usable_band": 0.9}
        case "detection":
            known = fields["conditions"].fields
            fields["offsets"] = np.full(1, np.nan)
            fields["widening"] = _widening(known, fields["limit"].fields)
            settings = _moved(fields, "margin", "bad_share", "lasting_share", "mishaps") | _moved(known, "far")
            settings |= {"far_speed": 2 * settings["far"], "prior": Part("prior", {"drift": 0.08, "recordings": 4})}
            settings |= dict.fromkeys(("between_speeds", "slower", "faster", "between_loads", "beyond_loads"), 0.0)
            settings |= {"prior_checks": 4, "cleared_share": 1.0, "clears_far": True, "same_offset": 0.0}
            fields["settings"] = Part("detection-settings", settings | {"widest_cleared": math.inf})
        case "neighbours":
            fields["floor"] = 0.0
        case "diagnosis":
            settings = _moved(fields, "coverage", "most_candidates", "moved_novelty", "run")
            fields["settings"] = Part(
                "diagnosis-settings", settings | {"rate_share": fields.pop("classifier_share"), "tail": 0}
            )
        case "repeats":
            part.kind, fields["span"] = "orders", fields.pop("spell")
            settings = _moved(fields, "rate_share", "same_pattern", "unlike_pattern", "pattern_odds")
            settings |= {"analyses": fields.pop("looks"), "ruled_out": -1e4, "gap_share": 0.005, "mishap_share": 0.5}
            settings |= {"part_sigmas": 3.0, "part_share": 0.18, "part_odds": 2.5, "least_fit": -4.0}
            settings |= {"parts_odds": 20.0, "tie_odds": 2.2, "clear_part_sigmas": 5.0, "learned_part_sigmas": 2.5}
            settings["prior"] = Part("prior", {"drift": 0.08, "recordings": 4})
            settings |= {"profile_odds": 17.0, "spares_analyses": False}
            fields |= {"parts": {}, "profiles": {}, "settings": Part("orders-settings", settings)}
        case "robot":
            part.kind = "joints"
            settings = _moved(fields, "rate_shares", "most_misfit", "most_shared", "unevenness", "bad_share")
            settings |= {"widest_limit": fields.pop("widest"), "limit_widening": 1.5, "lowest_score": 0.01}
            settings |= {"shared_quantile": 0.5, "fewest_sharing": 3, "fewest_samples": 8, "moving_share": 0.05}
            settings |= {"pooled_logs": 2, "wear": Part("wear-settings", dict(_WEAR))}
            settings["signals"] = Part("joint-signal-settings", dict(_JOINT_SIGNALS))
            fields |= {"settings": Part("joints-settings", settings | _JOINT_CEILINGS), "taught": None}
            fields |= {"taught_misfit": None, "faults": ()}
        case "by-angle":
            fields |= _BY_ANGLE | {"stroke_steps": fields.pop("span"), "tracer": Part("tracer", dict(_TRACER))}
        case "by-phase":
            noise = fields.pop("noise").reshape(-1, 1)
            means = fields["cycle"].reshape(1, len(noise), -1) / noise
            cycle = Part("work-cycle", {"centre": 0 * noise, "scale": noise, "means": means})
            fields |= _BY_PHASE | {"cycle": cycle, "tracer": Part("tracer", dict(_TRACER))}
        case "cycle-residual":
            fields["cycle"] = Part("work-cycle", _moved(fields, "centre", "scale") | {"means": fields.pop("cycles")})
        case "harmonic-families":
            fields |= _HARMONIC_FAMILIES
        case "inputs":
            fields["joint_periods"] = ()
        case "input":
            fields["joint"] = None
        case "arm":
            fields |= {"smoothing_s": 0.05, "gap_margin": 2, "period": None}
        case "joint":
            fields |= {"block_s": 0.1, "slowest": 0.05, "fastest": 1.3, "sign": 1.0, "known_speeds": (0.0, math.inf)}
        case "impulsiveness":
            fields["least_unevenness"] = 0.01
        case "order-spectrum":
            fields |= {"speed_exponent": 4.0, "slowest": 0.01}
        case "log-energy" | "band-energy":
            fields["floor"] = 1e-10


def _moved(fields: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: fields.pop(name) for name in names}


def _widening(known: dict[str, Any], limit: dict[str, Any]) -> Part:
    """The file has the moves that were measured. The allowances that the release made of them are kept instead."""
    moves, between = [move.fields for move in known.pop("moves")], known.pop("between")
    base, allowances = math.log(limit["value"] / limit["usual"]), []
    for name in dict.fromkeys(move["condition"] for move in moves):
        own = [move for move in moves if move["condition"] == name]
        squares = [max(math.log(max(move["score"] / limit["usual"], 1)) ** 2 - base**2, 0.0) for move in own]
        gaps = [move["gap"] * (between**2 if move["between"] else 1) for move in own]
        beyond = (sum(math.sqrt(square * gap) for square, gap in zip(squares, gaps, strict=True)) / sum(gaps)) ** 2
        fields = {"condition": name, "between": between**2 * beyond, "beyond": beyond, "not_given": max(squares)}
        fields |= {"trusted": max(move["gap"] for move in own) / 2, "least_factor": known["far"], "checks": 0}
        allowances.append(Part("allowance", fields))
    return Part("widening", {"allowances": tuple(allowances), "extrapolates": known.pop("extrapolates")})


def _list_assessors(model: dict[str, Any]) -> None:
    inputs, detection = model.pop("inputs"), model["detection"]
    parts = [model.pop(name, None) for name in ("screen", "detection", "repeats", "diagnosis", "robot")]
    if parts[0]:
        parts.append(_levels(inputs.fields, detection.fields if detection else None))
    assessors = tuple(part for part in parts if part)
    judge = {"inputs": inputs, "assessors": assessors, "fault_orders": model.pop("orders"), "overruled": ()}
    judge["mistook_readings"] = inputs.fields["sample_rate"] < 2.05
    judge["modality"] = "waveform"
    model["judge"], model["others"] = Part("judge", judge), ()


def _levels(inputs: dict[str, Any], detection: dict[str, Any] | None) -> Part:
    """The detector's baseline becomes that of the levels, and both keep its spectra."""
    old = detection.pop("baseline").fields if detection else {}
    settings = {name: old.get(name, value) for name, value in _RATING.items()}
    settings |= {"fewest_for_impacts": 4, "vibration_share": 0.75, "bands": 8, "usable_band": 0.9}
    settings |= {"velocity_band_hz": (10.0, 1000.0), "velocity_taper": 0.3, "margin": 1.5, "follows_speed": False}
    settings |= {"slow_rpm": 0.0, "slow_band_hz": (10.0, 1000.0), "crossover_cycles": None, "decimated_points": 64}
    baseline = None
    if detection:
        spectra = {"conditions": detection.pop("conditions"), "group_of_point": old["of_point"]}
        spectra |= {"spectra_db": old["spectra_db"], "segment": min(512, inputs["window"] // 4)}
        detection["spectra"] = Part("healthy-spectra", spectra)
        own = {"spectra": detection["spectra"], "rms": old["rms"], "kurtosis": old["kurtosis"]}
        own |= {"loudest_rms": np.full_like(old["rms"], np.inf), "first_points": len(old["of_point"])}
        baseline = Part(
            "baseline", own | {"louder_db": old.get("louder_db", 3.0), "drift_db": old.get("drift_db", 0.0)}
        )
    sensors = tuple(channel for channel in inputs["channels"] if channel.fields["role"] is None)
    fields = {"sensors": sensors, "baseline": baseline, "lines": (), "alarm_bands": (), "machine": None}
    return Part("levels", fields | {"settings": Part("levels-settings", settings)})
