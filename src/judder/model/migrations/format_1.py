"""From format 1 to 2."""

import math
from typing import Any

import numpy as np
from scipy.special import logit

from judder.data.units import conversion_factor
from judder.model.migrations.part import Part
from judder.signal.bands import Bands


def from_format_1(part: Part) -> None:
    """Format 2 names the features, types the held-out windows, and holds the numbers that were constants."""
    fields = part.fields
    renamed = {"bursts": "impulsiveness", "rhythms": "order-spectrum", "combs": "harmonic-families"}
    part.kind = (renamed | {"conditions": "known-conditions"}).get(part.kind, part.kind)
    match part.kind:
        case "model":
            fields["orders"] = {name.removeprefix("order:"): order for name, order in fields["orders"].items()}
            baseline, detection = fields.pop("baseline"), fields["detection"]
            fields["screen"] = _screen(fields["screen"].fields, baseline, fields["inputs"].fields)
            if detection:
                _add_levels(baseline, fields["screen"].fields["run_state"], fields["inputs"].fields["sample_rate"])
                detection.fields["baseline"] = baseline
            if fields["diagnosis"]:
                fields["diagnosis"].fields["false_alarm_rate"] = (
                    detection.fields["false_alarm_rate"] if detection else 0.01
                )
        case "input" if fields["role"] in ("speed", "angle", "tacho"):
            # Format 1 took a unit that it could not convert, such as Hz or deg/s, for rpm. The model learned it so.
            factor = conversion_factor(fields["unit"], "rpm" if fields["role"] == "speed" else "turn") or 1.0
            fields["to_shaft"] = factor if factor >= 1 or fields["role"] == "angle" else 1.0
        case "detection":
            fields |= {
                "held_out": _held_out(fields["held_out"]),
                "left_out": (),
                "margin": 1.5,
                "bad_share": 0.05,
                "lasting_share": 0.25,
            }
            numbers = {
                "spike_sigmas": 6.0,
                "unusual": 3.0,
                "margin": 1.5,
                "match_db": 5.0,
                "same_speed": 0.03,
                "idle_level": 0.25,
            }
            fields["mishaps"], limit = Part("mishaps", numbers), fields["limit"].fields
            limit["usual"] = min(float(np.median(fields["held_out"].fields["score"])), limit["value"])
            del limit["independent"], limit["wanted"]
        case "known-conditions":
            fields |= {"far": 6.0, "between": 0.7, "extrapolates": fields.pop("widest_move") is not None}
            names = ["", *(move.fields["condition"] for move in fields["moves"]), ""]
            for before, name, after, move in zip(names, names[1:], names[2:], fields["moves"], strict=False):
                move.fields["between"] = name in ("asset", "regime") or before == name == after != "program"
        case "diagnosis":
            fields |= {"coverage": 0.8, "most_candidates": 4, "moved_novelty": 3.0, "classifier_share": 0.1, "run": 8}
            fields["novelty_limits"] = np.full(len(fields["labels"]), fields.pop("most_unlike"))
            odds = logit(np.minimum([[fields.pop("certainty")], [fields.pop("lasting_certainty")]], 1))
            fields["window_odds"], fields["pooled_odds"] = odds.clip(max=1e6) * [[1], [math.sqrt(8)]]
        case "joined" if all(_is_feature(step) for step in fields["steps"]):
            pairs = enumerate(step.fields["steps"] for step in fields["steps"])
            members = {f"{step.kind} {number}": (pick.fields["indices"], step) for number, (pick, step) in pairs}
            part.kind, part.fields = "features", {"members": members}
        case "harmonic-families":
            fields["lines"] = tuple(name.removeprefix("order:") for name in fields.pop("columns"))
            fields["speed_margin"] = None
        case "band-levels":
            given = {name: fields[name] for name in ("bands", "pair_bands") if fields[name] is not None}
            fields |= {name: Part("bands", vars(Bands.of(matrix))) for name, matrix in given.items()}
        case "mean":
            fields["muted"] = 29 / 30
        case "vote":
            fields |= {"softening": 4.0, "hedging": 25.0, "dissent_power": 5}


def _screen(old: dict[str, Any], baseline: Part | None, inputs: dict[str, Any]) -> Part:
    """How loud healthy running gets was not kept, but follows from its spectrum."""
    kinds = [channel.fields["kind"] for channel in inputs["channels"] if not channel.fields["role"]]
    mean = high = np.full(len(kinds), np.inf)
    if baseline:
        variances = (10 ** (baseline.fields["spectra_db"] / 10)).mean(axis=3).max(axis=0) * inputs["sample_rate"] / 2
        mean, _, high = np.where(np.isin(kinds, ("vibration", "acoustic")), np.sqrt(variances), np.inf)
    state = {
        "running_rms": old["running_level"],
        "resting_rms": old["resting_level"],
        "usual_speed": old["usual_motion"],
    }
    state |= {name: old[name] for name in ("learned_stops", "lowest_rpm")} | {"idle_level": 0.25, "rest_speed": 0.05}
    validity = {"stuck": old["stuck"], "clipped": old["clipped"], "healthy_range": 6 * mean, "loud_rms": 1.5 * high}
    parts = Part("run-state", state), Part("validity", validity | {"dead_level": 0.05, "idle_level": 0.25})
    return Part("screen", {"run_state": parts[0], "validity": parts[1], "bad_share": 0.05, "lasting_share": 0.25})


def _add_levels(baseline: Part, run_state: Part, sample_rate: float) -> None:
    """The RMS follows from the spectra, but for slow swings, which the quietest recording's RMS has."""
    density = 10 ** (baseline.fields["spectra_db"][:, 0] / 10)
    rms = np.fmax(np.sqrt(density[..., 1:].mean(axis=-1) * sample_rate / 2), run_state.fields["running_rms"])
    baseline.fields |= {"rms": rms, "kurtosis": np.full_like(rms, np.nan)}


def _is_feature(step: Part) -> bool:
    return step.kind == "scorer" and len(step.fields["steps"]) == 2 and step.fields["steps"][0].kind == "pick"


def _held_out(columns: dict[str, np.ndarray]) -> Part:
    def part(kind: str, *names: str, **others: Any) -> Part:
        return Part(kind, {name: columns.get(name, np.full(count, np.nan)) for name in names} | others)

    count, stated = len(columns["score"]), ("rpm", "velocity", "direction", "load", "temperature", "program", "asset")
    spans = part("spans", "start_s", "end_s", "source", "recording", "time")
    conditions = part("conditions", *stated, changing=np.full(count, ""))
    return part("held-out", "score", "whole", "group", spans=spans, conditions=conditions)
