"""What a verdict says of a robot's joints."""

from collections.abc import Iterable

from judder.verdicts.findings import Finding, Reason

WORN = (Reason.JOINT_FRICTION, Reason.JOINT_BACKLASH, Reason.JOINT_RIPPLE)
"""In the order of the signs of wear."""
FRICTION_COLUMN = "friction_change_"
"""With a joint's name, the column of its change of friction in percent."""


def wear_in(finding: Finding) -> dict[str, Reason]:
    """The kind of wear of each joint that it finds worn, the worst first."""
    if finding.reason not in WORN:
        return {}
    others = {other["joint"]: Reason(other["code"]) for other in finding.fields.get("others", ())}
    return {finding.fields["joint"]: finding.reason} | others


def worn_joints(finding: Finding) -> list[str]:
    """The names of the joints that it finds worn, the worst first."""
    return list(wear_in(finding))


def friction_columns(columns: Iterable[str]) -> dict[str, str]:
    """Of these columns, that of each joint's friction, by the joint's name."""
    return {name.removeprefix(FRICTION_COLUMN): name for name in map(str, columns) if name.startswith(FRICTION_COLUMN)}
