import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from judder.errors import InputError
from judder.messages import Message, Reader, Remedy
from judder.verdicts.events import Event, EventKind, Explanation, LossKind, MonitorReason
from judder.verdicts.findings import Extent, Finding, Reason
from judder.verdicts.verdict import Verdict

NOON = datetime(2025, 3, 1, 12, tzinfo=UTC)
PROBLEM = Message("There is no rate.", Remedy("state_stream_rate"))
CLIPPED = Finding(Reason.CLIPPED, {"sensors": ["x"]})
FINDING = Finding(Reason.ABOVE_LIMIT, extent=Extent(2, 9, 1.5), caveats=(CLIPPED,))
VERDICT = Verdict(FINDING, "run.csv", 0.0, 2.0, 3.0, 1.5, "inner", "danger", 9.0, asset="pump", time=NOON, model="m")
DANGER = replace(Event.of_verdict(EventKind.DANGER, VERDICT), since=NOON, alarm="first")
WITH_REMEDY = [
    Event.of_verdict(EventKind.BAD_SIGNAL, replace(VERDICT, finding=Finding.unreadable(InputError(PROBLEM)))),
    Event(EventKind.LEARNING, "pump", reason=Explanation(MonitorReason.NOT_LEARNED, {"problem": PROBLEM.as_json()})),
    Event(EventKind.LOSS, counts={LossKind.MALFORMED: 2}, assets=("pump",), problems={LossKind.MALFORMED: PROBLEM}),
]


def test_an_event_has_the_documented_keys_as_plain_json():
    body = DANGER.as_json(Reader.PYTHON)
    assert repr(body) == repr(json.loads(json.dumps(body)))
    assert [bool(body.pop(key)) for key in ("id", "emitted", "text", "reason")] == 4 * [True]
    assert body == {
        **{"event": "danger", "asset": "pump", "time": "2025-03-01T12:00:00+00:00", "duration_s": 2.0},
        **{"source": "run.csv", "model": "m", "status": "anomalous", "score": 3.0, "limit": 1.5, "fault": "inner"},
        **{"severity": "danger", "rise_db": 9.0, "candidates": "", "joint": "", "alarm": "first"},
        "since": "2025-03-01T12:00:00+00:00",
        "reason_code": "above_limit",
        "reason_fields": {
            "extent": {"windows": 2, "total": 9, "first_s": 1.5},
            "caveats": {"clipped": {"sensors": ["x"]}},
        },
    }


@pytest.mark.parametrize(
    "event",
    [
        DANGER,
        *WITH_REMEDY,
        Event(EventKind.UNDONE, "pump", undone=EventKind.REPLACED, note="a slip"),
        *(Event(kind, "pump") for kind in EventKind),
    ],
    ids=lambda event: event.kind,
)
def test_an_event_comes_back_from_its_json(event):
    assert Event.from_json(json.loads(json.dumps(event.as_json(Reader.COMMAND_LINE)))) == event


@pytest.mark.parametrize("event", WITH_REMEDY, ids=lambda event: event.kind)
def test_each_reader_gets_the_remedy_in_its_own_terms(event):
    told = {reader: json.dumps(event.as_json(reader)) for reader in Reader}
    assert [reader for reader, text in told.items() if "--sample-rate" in text] == [Reader.COMMAND_LINE]
    assert [reader for reader, text in told.items() if "sample_rate" in text] == [Reader.PYTHON]
    assert all("There is no rate" in event.worded(reader) for reader in Reader)
