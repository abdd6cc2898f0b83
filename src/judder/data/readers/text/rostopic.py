"""Joint states as ``rostopic echo -p`` prints them: each row names its own joints, under the first row's headings."""

import re
from collections.abc import Iterable

from judder.data.readers.base import Table
from judder.data.readers.ros_messages import JOINT_FIELDS, Messages

_HEADINGS = re.compile(
    r"%time(?P<header>(,field\.header\.\w+)*)(?P<names>(,field\.name\d+)+)(?P<positions>(,field\.position\d+)+)"
    r"(?P<velocities>(,field\.velocity\d+)*)(?P<efforts>(,field\.effort\d+)*)"
)


def holds_joint_states(headings: str) -> bool:
    """Whether the first line of a text is that of such an export."""
    found = _HEADINGS.fullmatch(headings.strip())
    return bool(found and found["names"].count(",") == found["positions"].count(","))


def joint_state_tables(lines: Iterable[str]) -> list[Table]:
    """A table for each set of joints. If one set is plainly the arm, its columns keep the file's headings."""
    rows = (line.rstrip().split(",") for line in lines)
    headings, messages = next(rows), Messages()
    first_name = headings.index("field.name0")
    stamp = headings.index("field.header.stamp") if "field.header.stamp" in headings else 0
    lacks_velocity = "field.velocity0" not in headings and "field.effort0" in headings
    for cells in rows:
        names = _names(cells[first_name:])
        try:
            time_s = 1e-9 * (float(cells[stamp]) or float(cells[0]))
            values = [float(cell or "nan") for cell in cells[first_name + len(names) :]]
        except (ValueError, IndexError):
            continue
        if not names or len(values) % len(names):
            continue
        fields = [values[n * len(names) : (n + 1) * len(names)] for n in range(len(JOINT_FIELDS))]
        if lacks_velocity and not fields[2]:
            fields = [fields[0], [], fields[1]]
        messages.add_joint_state("/joint_states", time_s, names, fields)
    tables = messages.tables()
    heaviest = max((table.weight for table in tables), default=0)
    arms = [pair for pair in zip(tables, messages.joint_names(), strict=True) if pair[0].weight > heaviest / 2]
    if len(arms) == 1:
        arm, joints = arms[0]
        arm.names[1:] = [f"field.{field}{slot}" for field in JOINT_FIELDS for slot in range(len(joints))]
        arm.joints = [None, *joints * len(JOINT_FIELDS)]
    return tables


def _names(cells: list[str]) -> list[str]:
    """The cells before the first value. A joint may be called 1, but a value always has a point or an exponent."""
    for count, cell in enumerate(cells):
        if not cell.isdigit() and _is_number(cell):
            return cells[:count]
    return []


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True
