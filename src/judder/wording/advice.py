"""What to do about a recording that could not be judged."""

from judder.messages import Reader
from judder.verdicts.findings import Reason
from judder.verdicts.status import Status
from judder.wording.remedies.terms import Terms


def _for_all(step: str) -> Terms:
    return Terms(step, step, step)


def _then_record(step: str, note: str = "") -> Terms:
    """A page belongs to a monitor, which records again by itself."""
    again = f"{step}, and record again. {note}".strip()
    return Terms(again, again, f"{step}. {note}".strip())


def _for_page(step: str, page: str) -> Terms:
    return Terms(step, step, page)


_TRUE_UNIT = "State the recording's true unit with {}, or correct the sensitivity in the recorder."
_FOR_REASON = {
    Reason.DEAD: _then_record("Check the sensor's cable, connector and power supply"),
    Reason.STUCK: _for_all("Check the sensor's cable and restart its recorder, which repeats one value."),
    Reason.FROZEN: _for_all("Restart the recorder or its gateway, which keeps sending one frozen buffer."),
    Reason.CLIPPED: _then_record("Widen the sensor's range", "If the range is as it was, the machine is louder."),
    Reason.MOTION_UNSEEN: _for_all("Check where the speed comes from, such as an encoder and its cable."),
    Reason.WRONG_UNIT: Terms(
        _TRUE_UNIT.format("--unit"),
        _TRUE_UNIT.format("the keyword unit"),
        "Correct the sensitivity in the recorder, or the unit in the monitor's settings.",
    ),
    Reason.SWAPPED: _for_all("Put the swapped cables back as they were in training, or correct the channels' names."),
    Reason.HUM: _for_all(
        "Look for a ground loop or a broken shield, and keep the sensor's cable away from power cables."
    ),
    Reason.SPIKE: _for_all(
        "Look for a loose connector, or for a relay or drive that switches near the sensor's cable."
    ),
    Reason.JOINT_FROZEN: _for_all("Check that the controller's log updates each joint's current or torque."),
    Reason.JOINT_MISMATCH: _for_all("Check the order and the units of the log's position and speed columns."),
    Reason.JOINT_RESCALED: _for_all(
        "Check whether the driver changed the unit or the sign of the effort. Log it as in training, or fit again."
    ),
    Reason.JOINTS_SWAPPED: _for_all("Check the order of the joints in the log, or log them with their names."),
    Reason.JOINT_UNRELATED: _for_all(
        "Check the order of the log's joints, and the sign and the unit of their efforts."
    ),
    Reason.NO_VALUE: _for_all("Check the sensor of that channel, its battery and its link."),
    Reason.NOT_GIVEN: _for_page(
        "State the conditions that training stated, in the manifest, and score again.",
        "State the conditions that training stated, in the messages or in the monitor's settings.",
    ),
    Reason.ALL_JOINTS_STIFF: _then_record("Let the robot warm up"),
    Reason.TOO_LITTLE_MOTION: _for_all("Record while the robot runs a program like those of training."),
}
_FOR_STATUS = {
    Status.UNFAMILIAR: _for_page(
        "If the machine was healthy in the unfamiliar conditions, add those recordings and fit again.",
        "If the machine is sound in these conditions, say so under “What did you find?”.",
    ),
    Status.BAD_SIGNAL: _then_record("Find where samples are lost between the sensor and the file"),
    Status.UNREADABLE: _for_page(
        "Correct the recordings that could not be read, and score them again.",
        "Check the files or messages that reach the monitor, and its settings for reading them.",
    ),
    Status.IDLE: _for_all("Record while the machine runs."),
}
_FOR_ANY_BAD_SIGNAL = _then_record("Check the sensor, its cable and its recorder")


def advice(reason: Reason, reader: Reader) -> str:
    """The next step, for the reason of a verdict that is neither healthy nor anomalous; empty for those."""
    terms = _FOR_REASON.get(reason) or _FOR_STATUS.get(reason.status)
    return terms.of(reader) if terms else ""


def general_advice(status: Status, reader: Reader) -> str:
    """The next step where only the status is known."""
    terms = _FOR_ANY_BAD_SIGNAL if status == Status.BAD_SIGNAL else _FOR_STATUS.get(status)
    return terms.of(reader) if terms else ""
