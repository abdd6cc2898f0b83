"""The migration to schema 3: codes and fields for the sentences that releases 0.1.0 and 0.2.0 stored.

Those sentences never change, so nothing here may follow today's wording.
"""

import json
import re
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
_JOINT, _PERCENT = r"joint (?P<joint>.+)", r"(?P<percent>-?\d+) %"
_FIRST_OPINION = r"no model yet; (?:nothing stands out|(?:zone (?P<zone>{}))?(?:(?:, )?suspect: (?P<suspect>.+))?)"
_UNIT_FACTORS = {
    "9.81 times too high, as if in m/s² for g": 9.80665,
    "9.81 times too low, as if in g for m/s²": 1 / 9.80665,
    "1000 times too high, as if in mg for g or in mV for V": 1e3,
    "1000 times too low, as if in g for mg or in V for mV": 1e-3,
}
_GAP = r"(.+?) has gaps \((\d+\.\d)% missing\)(?:, |$)"
_SENTENCES = {
    "anomalous": [
        ("joint_friction", rf"friction of {_JOINT} is up {_PERCENT}"),
        (
            "joint_backlash",
            rf"backlash of {_JOINT} has grown: at reversals its effort dips by {_PERCENT} of its friction",
        ),
        ("joint_ripple", rf"ripple of {_JOINT} is up by {_PERCENT} of its friction"),
        ("new_harmonics", rf"the envelope has new harmonics of order (?P<order>{_NUMBER})(?: \((?P<parts>.+)\))?"),
        (
            "new_harmonics",
            rf"the envelope has new harmonics of one cycle in (?P<travel>{_NUMBER}) (?P<unit>.+) of travel",
        ),
        (
            "phase_changed",
            "the vibration is (?:louder|(?P<impulsive>more impulsive)) than in the same phase of a healthy work cycle",
        ),
        ("above_limit", "score above the limit"),
        ("stalled", "standstill while motion is commanded"),
        ("recognised", "the classifier sees a fault"),
        ("novel_fault", "unlike any learned fault"),
        ("zone_d", _FIRST_OPINION.format("D")),
    ],
    "bad_signal": [
        ("dead", "(?P<sensors>.+) (?:is|are) dead"),
        ("stuck", "(?P<sensors>.+) (?:is|are) stuck"),
        ("clipped", "(?P<sensors>.+) (?:is|are) clipped"),
        ("motion_unseen", "(?P<channel>.+) shows no motion while the machine vibrates"),
        ("wrong_unit", f"the level is (?P<factor>{'|'.join(map(re.escape, _UNIT_FACTORS))})"),
        ("swapped", "the cables of (?P<sensors>.+) look swapped"),
        ("hum", r"a (?P<hz>\d+) Hz line looks like mains hum"),
        ("spike", "a spike of one sample looks electrical"),
        ("joint_frozen", f"the current or torque of {_JOINT} is frozen while it moves"),
        ("joint_mismatch", f"the speed and position of {_JOINT} disagree"),
        ("gaps", r"(?P<missing>.+ has gaps \(\d+\.\d% missing\))"),
        ("no_whole_window", "gaps leave no whole window"),
    ],
    "idle": [
        ("at_rest", "the machine stands still"),
        ("quiet", "the machine is quiet"),
        ("starts_or_stops", "the machine starts or stops"),
    ],
    "unfamiliar": [
        ("new_condition", r"(?P<condition>\w+) (?P<value>.+) was not in training"),
        ("not_given", r"(?P<condition>\w+) is not given"),
        ("changing", r"(?P<condition>\w+) changes"),
        ("new_regime", "unlike any regime in training"),
        ("joint_misfit", f"{_JOINT} is loaded as it never was in training"),
        ("all_joints_stiff", f"friction of most joints is up {_PERCENT}, as when the robot is cold"),
        ("too_little_motion", "no joint has moved enough, at the speeds of training, to be judged"),
        ("no_model", _FIRST_OPINION.format("[A-C]")),
        ("no_opinion", "no model yet, and no opinion without one"),
    ],
    "healthy": [("", "")],
}
"""By status: each code, and the pattern of its sentence, whose groups are its fields."""
_EXTENT = re.compile(rf"(.+) in (\d+) of (\d+) windows, first at ({_NUMBER}) s")
_CAVEAT_BREAK = re.compile("(?<!no model yet); ")
_READERS: dict[str, Callable[[str], Any]] = {
    "percent": int,
    "hz": int,
    "order": float,
    "travel": float,
    "impulsive": bool,
    "factor": _UNIT_FACTORS.__getitem__,
    "unit": lambda text: "" if text == "units" else text,
    "parts": lambda text: text.split(" or ") if text else [],
    "missing": lambda text: {name: round(float(percent) / 100, 3) for name, percent in re.findall(_GAP, text)},
}
_NAMED_CONDITIONS = ("program", "asset")
_UNNAMED_FILE = "a file has no asset; put it in a subfolder named after one"

Coded = tuple[str | None, dict[str, Any]]
"""A code and its fields. The code is None for a sentence that is not recognised."""


def add_functions(connection: sqlite3.Connection) -> None:
    """Those that the migration's statements call."""
    connection.create_function("code_of", 2, lambda status, text: _columns(status, text)[0])
    connection.create_function("fields_of", 2, lambda status, text: _columns(status, text)[1])
    connection.create_function("coded_event", 1, lambda text: _edited(text, _code_event))
    connection.create_function("coded_standing", 1, lambda text: _edited(text, _code_opinions))


@lru_cache(maxsize=1024)
def _columns(status: str, text: str) -> tuple[str | None, str]:
    code, fields = _verdict_reason(status, text)
    return code, json.dumps(fields) if fields else ""


def _verdict_reason(status: str, text: str) -> Coded:
    if status == "unreadable":
        return "unreadable", {"problem": [text]}
    main, *others = _CAVEAT_BREAK.split(text)
    extent = _EXTENT.fullmatch(main)
    code, fields = _recognised(extent[1] if extent else main, [status])
    caveats = dict(_recognised(other, list(_SENTENCES)) for other in others)
    if code is None or None in caveats or len(caveats) < len(others):
        return None, {}
    if extent:
        fields["extent"] = {"windows": int(extent[2]), "total": int(extent[3]), "first_s": float(extent[4])}
    if caveats:
        fields["caveats"] = caveats
    return code, fields


def _recognised(text: str, statuses: list[str]) -> Coded:
    for status in statuses:
        for code, pattern in _SENTENCES.get(status, ()):
            if match := re.fullmatch(pattern, text):
                return code, _fields(code, match.groupdict(""))
    return None, {}


def _fields(code: str, groups: dict[str, str]) -> dict[str, Any]:
    fields = {name: _READERS.get(name, str)(text) for name, text in groups.items()}
    if "sensors" in groups:
        fields["sensors"] = groups["sensors"].split(" and " if code == "swapped" else ", ")
    if "value" in groups and groups["condition"] not in _NAMED_CONDITIONS and re.fullmatch(_NUMBER, groups["value"]):
        fields["value"] = float(groups["value"])
    return fields


def _edited(text: str, edit: Callable[[Any], None]) -> str:
    """Damaged JSON is left as it is, for its reader to name."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        value = json.loads(text)
        edit(value)
        return json.dumps(value)
    return text


def _code_event(event: dict[str, Any]) -> None:
    if "reason" in event:
        event["reason_code"], event["reason_fields"] = _event_reason(event)
    if "reasons" in event:
        event["problems"] = {kind: _problem(text) for kind, text in event["reasons"].items()}


def _event_reason(event: dict[str, Any]) -> Coded:
    text = event["reason"]
    if "status" in event:
        return _verdict_reason(event["status"], text)
    if event["event"] == "learning":
        return "not_learned", {"problem": [text]}
    if silence := re.fullmatch(r"nothing has come for (\d+) s", text):
        return "nothing_came", {"quiet_s": int(silence[1])}
    return {"": "", "its baseline is still drifting": "still_drifting"}.get(text), {}


def _problem(text: str) -> list[Any]:
    return ["A file has no asset.", {"remedy": "name_file_asset"}] if text.startswith(_UNNAMED_FILE) else [text]


def _code_opinions(standing: dict[str, Any]) -> None:
    if plan := standing.get("learning"):
        coded = (_columns("unfamiliar", text) for text in plan["opinions"])
        plan["opinions"] = [(code or "") + fields for code, fields in coded]
