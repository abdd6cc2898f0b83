"""What is known about a recording from outside its file."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

_DATE_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?:[-_.T ]{0,2}(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d))?)?(?!\d)"
)


@dataclass(frozen=True)
class Tags:
    """A manifest's columns. ``from_manifest`` tells an empty label from a loose file, which has none to give."""

    label: str | None = None
    asset: str | None = None
    recording: str | None = None
    rpm: float | None = None
    load: float | None = None
    temperature: float | None = None
    program: str | None = None
    time: datetime | None = None
    machine: Path | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    from_manifest: bool = False


def time_in_name(name: str) -> datetime | None:
    """The date, year first, and the time if there is one, in a name like ``axis3_2024-01-17_08-17-32.csv``."""
    match = _DATE_IN_NAME.search(name)
    if match is None:
        return None
    year, month, day, hour, minute, second = (int(part or 0) for part in match.group(1, 3, 4, 5, 6, 7))
    try:
        return datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
