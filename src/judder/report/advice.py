"""What to do about a recording that could not be judged."""

from collections.abc import Mapping

from judder.verdicts.findings import Reason
from judder.verdicts.status import Status

_FOR_REASON = {
    Reason.DEAD: "Check the sensor's cable, connector and power supply, and record again.",
    Reason.STUCK: "Check the sensor's cable and restart its recorder, which repeats one value.",
    Reason.CLIPPED: "Widen the sensor's range and record again. If the range is as it was, the machine is louder.",
    Reason.MOTION_UNSEEN: "Check the encoder or tachometer, and its cable.",
    Reason.WRONG_UNIT: "State the recording's true unit with --unit, or correct the sensitivity in the recorder.",
    Reason.SWAPPED: "Put the swapped cables back as they were in training, or correct the channels' names.",
    Reason.HUM: "Look for a ground loop or a broken shield, and keep the sensor's cable away from power cables.",
    Reason.SPIKE: "Look for a loose connector, or for a relay or drive that switches near the sensor's cable.",
    Reason.JOINT_FROZEN: "Check that the controller's log updates each joint's current or torque.",
    Reason.JOINT_MISMATCH: "Check the order and the units of the log's position and speed columns.",
    Reason.NOT_GIVEN: "State the conditions that training stated, in the manifest, and score again.",
    Reason.ALL_JOINTS_STIFF: "Let the robot warm up, and record again.",
    Reason.TOO_LITTLE_MOTION: "Record while the robot runs a program like those of training.",
}
_FOR_STATUS = {
    Status.UNFAMILIAR: "If the machine was healthy in the unfamiliar conditions, add those recordings and fit again.",
    Status.BAD_SIGNAL: "Find where samples are lost between the sensor and the file, and record again.",
    Status.UNREADABLE: "Correct the recordings that could not be read, and score them again.",
    Status.IDLE: "Record while the machine runs.",
}


def advice(status: str, code: str, *, instead: Mapping[Reason | Status, str] | None = None) -> str:
    """For a verdict that is neither healthy nor anomalous. ``instead`` rewords some for another reader."""
    steps = _FOR_REASON | _FOR_STATUS | dict(instead or {})
    return steps.get(Reason(code)) or steps[Status(status)]
