"""Times, states and advice as the dashboard words them."""

import re
from datetime import datetime

from judder.report.advice import advice
from judder.times import local_time, with_zone
from judder.verdicts.findings import Reason
from judder.verdicts.status import Status

_GOOD_NEWS = ("recovered", "resumed", "signal_restored", "familiar", "repaired", "replaced", "learned", "marked_normal")
_TONES = {"alarm": Status.ANOMALOUS, "danger": "anomalous danger", "silent": Status.UNREADABLE}
_TONES |= dict.fromkeys(("unconfirmed", "eased", "drifting", "loss"), Status.UNFAMILIAR)
_TONES |= dict.fromkeys(_GOOD_NEWS, Status.HEALTHY)
"""The status whose colour a state or an event borrows. The others are grey."""

_INSTEAD = {
    "give its name with --fault; if it is sound, pass --force": "name it here. Only the command judder feedback, with "
    "--normal --force, overrules this",
    "Give recordings to judder update.": "There is nothing to learn from.",
    " Pass --class to get its zone.": " A class in the machine file would give its zone.",
}
_STEPS: dict[Reason | Status, str] = {
    Reason.WRONG_UNIT: "Correct the sensitivity in the recorder, or the unit in the monitor's settings.",
    Reason.NOT_GIVEN: "State the conditions that training stated, in the messages or in the monitor's settings.",
    Status.UNFAMILIAR: "If the machine is sound in these conditions, press “This is normal”.",
    Status.UNREADABLE: "Check the files or messages that reach the monitor, and its settings for reading them.",
}


def when(time: float | str | None, *, seconds: bool = False) -> str:
    """From seconds since 1970 or an event's time, in this computer's zone, which it names."""
    if time is None:
        return ""
    time_s = with_zone(datetime.fromisoformat(time)).timestamp() if isinstance(time, str) else time
    return f"{local_time(time_s):%Y-%m-%d %H:%M{':%S' * seconds} %Z}"


def badge(state: str) -> dict[str, str]:
    return {"state": state, "label": state.replace("_", " "), "tone": _TONES.get(state, state)}


def for_browser(message: str) -> str:
    """A message that was worded for the command line, for a reader who has no command to add an option to."""
    for theirs, ours in _INSTEAD.items():
        message = message.replace(theirs, ours)
    return message.replace("Pass --", "Restart the monitor with --").replace("pass --", "restart the monitor with --")


def next_step(status: str, reason: str) -> str:
    """What to do while the verdicts are neither healthy nor anomalous. A monitor records again by itself."""
    return re.sub(r",? and record again", "", advice(status, "", instead=_STEPS))
