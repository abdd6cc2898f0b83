"""The sentences here are those of releases 0.1.0 and 0.2.0, whatever today's wording is."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from judder.live.store import Store, history
from judder.messages import Message, Reader
from judder.verdicts.findings import Finding, Reason
from judder.verdicts.stored import stored_reason

FORMATS = Path(__file__).parents[2] / "formats"
HARMONICS, PHASE = "the envelope has new harmonics of", "than in the same phase of a healthy work cycle"
RELEASED = {
    "": ("", {}),
    "friction of joint 2 is up 40 %": ("joint_friction", {"joint": "2", "percent": 40}),
    "backlash of joint A3 has grown: at reversals its effort dips by 12 % of its friction": (
        "joint_backlash",
        {"joint": "A3", "percent": 12},
    ),
    "ripple of joint 1 is up by 7 % of its friction": ("joint_ripple", {"joint": "1", "percent": 7}),
    f"{HARMONICS} order 3.58": ("new_harmonics", {"order": 3.58, "parts": []}),
    f"{HARMONICS} order 1.2e+03 (cam or gear)": ("new_harmonics", {"order": 1200, "parts": ["cam", "gear"]}),
    f"{HARMONICS} one cycle in 12.5 mm of travel": ("new_harmonics", {"travel": 12.5, "unit": "mm"}),
    f"{HARMONICS} one cycle in 2 units of travel": ("new_harmonics", {"travel": 2, "unit": ""}),
    f"the vibration is louder {PHASE}": ("phase_changed", {"impulsive": False}),
    f"the vibration is more impulsive {PHASE}": ("phase_changed", {"impulsive": True}),
    "score above the limit": ("above_limit", {}),
    "score above the limit in 3 of 40 windows, first at 1.25 s; x, y are clipped; z is dead": (
        "above_limit",
        {
            "extent": {"windows": 3, "total": 40, "first_s": 1.25},
            "caveats": {"clipped": {"sensors": ["x", "y"]}, "dead": {"sensors": ["z"]}},
        },
    ),
    "standstill while motion is commanded": ("stalled", {}),
    "the classifier sees a fault": ("recognised", {}),
    "unlike any learned fault": ("novel_fault", {}),
    "no model yet; zone D, suspect: bearing:inner": ("zone_d", {"zone": "D", "suspect": "bearing:inner"}),
    "drive end is dead": ("dead", {"sensors": ["drive end"]}),
    "x, y are stuck": ("stuck", {"sensors": ["x", "y"]}),
    "x is clipped in 1 of 9 windows, first at 0 s": (
        "clipped",
        {"sensors": ["x"], "extent": {"windows": 1, "total": 9, "first_s": 0}},
    ),
    "speed shows no motion while the machine vibrates": ("motion_unseen", {"channel": "speed"}),
    "the level is 9.81 times too high, as if in m/s² for g": ("wrong_unit", {"factor": 9.80665}),
    "the level is 9.81 times too low, as if in g for m/s²": ("wrong_unit", {"factor": 1 / 9.80665}),
    "the level is 1000 times too high, as if in mg for g or in mV for V": ("wrong_unit", {"factor": 1000}),
    "the level is 1000 times too low, as if in g for mg or in V for mV": ("wrong_unit", {"factor": 0.001}),
    "the cables of x and z look swapped": ("swapped", {"sensors": ["x", "z"]}),
    "a 50 Hz line looks like mains hum": ("hum", {"hz": 50}),
    "a spike of one sample looks electrical": ("spike", {}),
    "the current or torque of joint 4 is frozen while it moves": ("joint_frozen", {"joint": "4"}),
    "the speed and position of joint 4 disagree": ("joint_mismatch", {"joint": "4"}),
    "x has gaps (12.3% missing), y has gaps (50.0% missing)": ("gaps", {"missing": {"x": 0.123, "y": 0.5}}),
    "gaps leave no whole window": ("no_whole_window", {}),
    "the machine stands still": ("at_rest", {}),
    "the machine is quiet": ("quiet", {}),
    "the machine starts or stops": ("starts_or_stops", {}),
    "rpm 1.2e+04 was not in training": ("new_condition", {"condition": "rpm", "value": 12_000}),
    "program 007 was not in training": ("new_condition", {"condition": "program", "value": "007"}),
    "load is not given": ("not_given", {"condition": "load"}),
    "rpm changes": ("changing", {"condition": "rpm"}),
    "unlike any regime in training": ("new_regime", {}),
    "joint 5 is loaded as it never was in training": ("joint_misfit", {"joint": "5"}),
    "friction of most joints is up 18 %, as when the robot is cold": ("all_joints_stiff", {"percent": 18}),
    "no joint has moved enough, at the speeds of training, to be judged": ("too_little_motion", {}),
    "no model yet; nothing stands out": ("no_model", {"zone": "", "suspect": ""}),
    "no model yet; zone B": ("no_model", {"zone": "B", "suspect": ""}),
    "no model yet; suspect: imbalance": ("no_model", {"zone": "", "suspect": "imbalance"}),
    "no model yet, and no opinion without one": ("no_opinion", {}),
    "a.csv is empty; x is dead": ("unreadable", {"problem": ["a.csv is empty; x is dead"]}),
}


def migrated(release, verdicts=(), events=()):
    """A released store whose only verdicts have these statuses and sentences, and whose only events are these."""
    path = shutil.copy(FORMATS / release / "history.db", ".")
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript("DELETE FROM verdicts; DELETE FROM outbox; DELETE FROM events")
        names = "asset, number, time_s, duration_s, source, model, fault, details, status, reason"
        for number, pair in enumerate(verdicts):
            values = f"'joint', {number}, 0, 1, '', '', '', '{{}}', ?, ?"
            connection.execute(f"INSERT INTO verdicts ({names}) VALUES ({values})", pair)
        for event in events:
            body = {"asset": "joint", "id": "1"} | dict.fromkeys(("time", "emitted"), "2025-03-01T00:00:00+00:00")
            row = event["event"], json.dumps(body | event)
            connection.execute("INSERT INTO events (asset, kind, body) VALUES ('joint', ?, ?)", row)
    return Store(path)


def stored_events(store):
    return [stored.event for stored in reversed(history.events(store, "joint", -1))]


@pytest.mark.parametrize("release", "12")
def test_each_released_sentence_gets_its_code_and_fields(release):
    pairs = [(Reason(code).status.value, text) for text, (code, _) in RELEASED.items()]
    events = [{"event": "alarm", "status": status, "reason": text} for status, text in pairs]
    with migrated(release, pairs, events) as store:
        rows = list(map(dict, store.sql("SELECT * FROM verdicts ORDER BY number")))
        findings = [*map(stored_reason, rows), *(event.reason for event in stored_events(store))]
    assert [row["reason"] for row in rows] == list(RELEASED)
    assert [(finding.reason, finding.all_fields()) for finding in findings] == 2 * list(RELEASED.values())
    assert all(finding.worded(Reader.PAGE) for finding in findings if finding.reason)


@pytest.mark.parametrize(
    ("status", "text"),
    [("anomalous", "too loud"), ("anomalous", "score above the limit; and more"), ("idle", "x is dead"), ("idle", "")],
)
def test_a_sentence_that_is_not_recognised_keeps_its_text(status, text):
    with migrated("2", [(status, text)], [{"event": "alarm", "status": status, "reason": text}]) as store:
        [event], (_, reason) = stored_events(store), history.latest_reason(store, "joint")
    assert reason == event.reason == Message(text)
    assert [event.as_json(Reader.PYTHON)[key] for key in ("reason", "reason_code")] == [text, None]


def test_the_monitors_own_reasons_get_their_codes():
    unnamed = "a file has no asset; put it in a subfolder named after one, or pass --asset"
    events = [
        {"event": "silent", "reason": "nothing has come for 75 s"},
        {"event": "learning", "reason": "All are idle."},
        {"event": "learned", "reason": "its baseline is still drifting"},
        {"event": "learned", "reason": ""},
        {"event": "loss", "counts": {"no_model": 1, "lost": 2}, "reasons": {"no_model": unnamed, "lost": "no match"}},
    ]
    with migrated("2", events=events) as store:
        *found, loss = stored_events(store)
    assert [(event.reason.reason, event.reason.fields) for event in found[:3]] == [
        ("nothing_came", {"quiet_s": 75}),
        ("not_learned", {"problem": ["All are idle."]}),
        ("still_drifting", {}),
    ]
    assert found[3].reason == Finding(Reason.NONE)
    assert loss.problems["lost"] == Message("no match")
    assert ["--asset" in loss.worded(reader) for reader in (Reader.COMMAND_LINE, Reader.PAGE)] == [True, False]
