"""Lists of events, and how the monitor itself stands."""

import time
from typing import Any

from judder.live.alarms import Event
from judder.live.store import Store, history
from judder.report.wording import number, one_of
from judder.verdicts.status import UNKNOWN
from judder.web.wording import badge, for_browser, when

_STOPPED_AFTER_S = 60
_MOST_EVENTS, _MOST_LOSSES = 50, 5
FEEDBACK = {
    "repaired": "the repair",
    "replaced": "the replacement",
    "marked_normal": "“This is normal”",
    "fault_named": "the fault's name",
}
"""What can be undone, by its event."""


def monitor_status(store: Store) -> dict[str, Any]:
    """Whether it has stopped, and what it has failed to deliver."""
    sinks, waiting = store.sinks(), store.undelivered()
    return {
        "stopped": time.time() - (store.note("heartbeat_s") or 0) > _STOPPED_AFTER_S,
        "undelivered": {sink: waiting[sink] for sink in sinks if sink in waiting and waiting[sink].problem},
    }


def losses(store: Store) -> list[Event]:
    return list(map(_listed, history.events(store, None, _MOST_LOSSES, "loss")))


def asset_events(store: Store, name: str) -> list[Event]:
    """The latest events, and any older one whose waveform is still kept."""
    events = history.events(store, name, _MOST_EVENTS) + history.waveform_events(store, name)
    return list(map(_listed, {event["number"]: event for event in events}.values()))


def _listed(event: Event) -> Event:
    fault, score, limit = event.get("fault"), event.get("score"), event.get("limit")
    notes = [
        event["waiting_for"] and f"not delivered to {event['waiting_for']}",
        one_of(event.get("candidates", "")) if fault == UNKNOWN else fault and f"fault named: {fault}",
        for_browser(event.get("reason", "")),
        event["event"] in ("alarm", "danger") and score and limit and f"health index {number(score / limit)}",
        event.get("failed") and "the part had failed",
        FEEDBACK.get(event.get("undone", "")),
        event.get("note"),
        event.get("previous") and f"from {event['previous']} to {event['model']}",
        *(f"{count:,} {kind.replace('_', ' ')}" for kind, count in event.get("counts", {}).items()),
        ", ".join(event.get("assets", ())),
        *map(for_browser, event.get("reasons", {}).values()),
        event.get("source"),
    ]
    return event | badge(event["event"]) | {"when": when(event["time"], seconds=True), "notes": [n for n in notes if n]}
