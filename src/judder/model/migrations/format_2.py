"""From format 2 to 3, which lists the assessors and gives each its settings.

Numbers that were constants in the release that wrote the file are written out here, so that its verdicts stay.
"""

import math
from typing import Any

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


def from_format_2(part: Part) -> None:
    fields = part.fields
    match part.kind:
        case "model":
            _list_assessors(fields)
        case "screen":
            state, validity = fields["run_state"].fields, fields["validity"].fields
            del validity["idle_level"]
            settings = _moved(fields, "bad_share", "lasting_share") | _moved(state, "idle_level", "rest_speed")
            settings |= _moved(validity, "dead_level") | {"commanded_speed": 0.5}
            fields["settings"] = Part("screen-settings", settings)
        case "mishaps":
            fields |= {"mains_hz": (50.0, 60.0), "mains_wander": 0.002, "hum_harmonics": (1, 3, 5)}
            fields |= {"unit_factors": (9.80665, 1 / 9.80665, 1e3, 1e-3), "bands": 32, "usable_band": 0.9}
        case "detection":
            known = fields["conditions"].fields
            settings = _moved(fields, "margin", "bad_share", "lasting_share", "mishaps") | _moved(
                known, "far", "between"
            )
            settings |= {"far_speed": 2 * settings["far"], "trusted_beyond": 0.5}
            fields["settings"] = Part("detection-settings", settings)
            fields["widening"] = Part("widening", _moved(known, "moves", "extrapolates"))
        case "diagnosis":
            settings = _moved(fields, "coverage", "most_candidates", "moved_novelty", "run")
            fields["settings"] = Part("diagnosis-settings", settings | {"rate_share": fields.pop("classifier_share")})
        case "repeats":
            part.kind, fields["span"] = "orders", fields.pop("spell")
            settings = _moved(fields, "rate_share", "same_pattern", "unlike_pattern", "pattern_odds")
            settings |= {"analyses": fields.pop("looks"), "ruled_out": -1e4}
            settings["prior"] = Part("prior", {"drift": 0.08, "recordings": 4})
            fields["settings"] = Part("orders-settings", settings)
        case "robot":
            part.kind = "joints"
            settings = _moved(fields, "rate_shares", "widest", "most_misfit", "most_shared", "unevenness", "bad_share")
            fields["settings"] = Part("joints-settings", settings)


def _moved(fields: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: fields.pop(name) for name in names}


def _list_assessors(model: dict[str, Any]) -> None:
    inputs, detection = model.pop("inputs"), model["detection"]
    parts = [model.pop(name, None) for name in ("screen", "detection", "repeats", "diagnosis", "robot")]
    if parts[0]:
        parts.append(_levels(inputs.fields, detection.fields if detection else None))
    assessors = tuple(part for part in parts if part)
    model["judge"] = Part("judge", {"inputs": inputs, "assessors": assessors, "fault_orders": model.pop("orders")})


def _levels(inputs: dict[str, Any], detection: dict[str, Any] | None) -> Part:
    """The detector's baseline becomes that of the levels, and both keep its spectra."""
    old = detection.pop("baseline").fields if detection else {}
    settings = {name: old.get(name, value) for name, value in _RATING.items()}
    settings |= {"fewest_for_impacts": 4, "vibration_share": 0.75, "bands": 8, "usable_band": 0.9}
    settings |= {"velocity_band_hz": (10.0, 1000.0), "velocity_taper": 0.3}
    baseline = None
    if detection:
        spectra = {"conditions": detection.pop("conditions"), "group_of_point": old["of_point"]}
        spectra |= {"spectra_db": old["spectra_db"], "segment": min(512, inputs["window"] // 4)}
        detection["spectra"] = Part("healthy-spectra", spectra)
        own = {"spectra": detection["spectra"], "rms": old["rms"], "kurtosis": old["kurtosis"]}
        baseline = Part(
            "baseline", own | {"louder_db": old.get("louder_db", 3.0), "drift_db": old.get("drift_db", 0.0)}
        )
    sensors = tuple(channel for channel in inputs["channels"] if channel.fields["role"] is None)
    return Part("levels", {"sensors": sensors, "baseline": baseline, "settings": Part("levels-settings", settings)})
