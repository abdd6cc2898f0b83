"""The findings on a robot's joints in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from judder.verdicts.findings import Reason

_WEAR = {
    Reason.JOINT_FRICTION: "friction of joint {joint} is up {percent} %",
    Reason.JOINT_BACKLASH: (
        "backlash of joint {joint} has grown: at reversals its effort dips by {percent} % of its friction"
    ),
    Reason.JOINT_RIPPLE: "ripple of joint {joint} is up by {percent} % of its friction",
}


def worn_text(reason: Reason, joint: str, percent: int, others: Sequence[Mapping[str, Any]] = ()) -> str:
    """The worst joint, and then each other that is worn."""
    worst = _WEAR[reason].format(joint=joint, percent=percent)
    return "; ".join([worst, *(_WEAR[Reason(other["code"])].format(**other) for other in others)])


def rescaled_text(joint: str, factor: float) -> str:
    how = "with another sign" if factor < 0 else "in another unit"
    return f"the whole current or torque of joint {joint} is {factor:g} times that of training, as if logged {how}"


def speed_text(joint: str, slower: bool) -> str:
    return f"joint {joint} runs {'more slowly' if slower else 'faster'} than in training"
