"""The part of ``explain`` that is about a robot's joints."""

from collections.abc import Mapping
from typing import Any

from judder.data import Recording
from judder.data.roles import assign_roles, joint_role
from judder.errors import InputError
from judder.messages import Message, Remedy
from judder.model.model import Model
from judder.verdicts.cause import Confidence
from judder.verdicts.findings import Reason
from judder.verdicts.joints import friction_columns, wear_in


def joints_row(recording: Recording, model: Model) -> dict[str, Any]:
    """Give the columns of a row of ``explain`` that the joints fill.

    Parameters
    ----------
    recording : Recording
        A controller's log.
    model : Model
        One that watches joints.

    Returns
    -------
    dict
        The verdict and each joint's change of friction. The ``suspect`` is there only if a joint is worn.
    """
    verdict = model.verdict(recording)
    if verdict.finding.reason is Reason.UNREADABLE:
        raise InputError(Message.from_json(verdict.finding.fields["problem"]))
    row: dict[str, Any] = {"start_s": recording.start_s, "end_s": recording.end_s}
    row |= {name: getattr(verdict, name) for name in ("status", "severity", "score", "limit")}
    row |= {name: verdict.measures[name] for name in friction_columns(verdict.measures).values()}
    worn = [(reason.value.removeprefix("joint_"), joint) for joint, reason in wear_in(verdict.finding).items()]
    if worn or not model.inputs.sensors:
        row["evidence"] = verdict.reason
    if not worn:
        return row
    (sign, joint), *others = worn
    also = "; ".join(f"{other_sign} of joint {other}" for other_sign, other in others)
    return row | {"suspect": sign, "component": f"joint {joint}", "confidence": Confidence.LIKELY.value, "also": also}


def refuse_joints_alone(recording: Recording, roles: Mapping[str, str] | None) -> None:
    """With no model, a log that has only joints gives no opinion: no friction is high or low in itself."""
    assigned = assign_roles(recording.channels, roles)
    if len(assigned) == len(recording.channels) and any(map(joint_role, assigned.values())):
        problem = f"{recording.name} holds a robot's joints, whose friction can be judged only against healthy logs."
        raise InputError(problem, Remedy("explain_joints_with_model"))
