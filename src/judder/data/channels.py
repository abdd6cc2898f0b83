"""Channels: their names, and picking them by name or pattern."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from judder.errors import InputError
from judder.messages import Remedy

_BRACKETS = re.compile(r"(?<=\S)[\s_]*[(\[][^()\[\]]*[^\d()\[\]][)\]]$")


@dataclass(frozen=True)
class Channel:
    """``sample_rate`` is set only when the channel was sampled more slowly than its recording."""

    name: str
    unit: str | None = None
    sample_rate: float | None = None
    unit_given: bool = field(default=False, compare=False, repr=False)  # by the user, not the file
    joint: str | None = field(default=None, repr=False)  # the log's name for its joint, if its own has only a number


def words(name: str) -> list[str]:
    """The lower-case words of ``motorCurrent_2`` or ``Sample Rate (Hz)``."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).casefold())


def listing(items: Sequence[str], *, most: int = 12) -> str:
    """Names for a message, cut short if there are many."""
    shown = ", ".join(item if len(item) <= 80 else item[:77] + "..." for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def printable(text: str) -> str:
    """A file name need not be valid Unicode, which tables, SQLite and JSON readers demand."""
    return text.encode(errors="replace").decode()


def matching(names: Sequence[str], pattern: str) -> list[int]:
    """Positions of the names that a pattern means: the exact name, else the name in any case, else a glob."""
    if pattern in names:
        return [names.index(pattern)]
    folded = [name.casefold() for name in names]
    spellings = pattern.casefold(), _BRACKETS.sub("", pattern.strip()).casefold()
    exact = [i for i, name in enumerate(folded) if name in spellings]
    exact = exact or [i for i, name in enumerate(folded) if _BRACKETS.sub("", name) == spellings[0]]
    return exact or [i for i, name in enumerate(folded) if fnmatchcase(name, spellings[0])]


def pick(names: Sequence[str], patterns: Sequence[str]) -> list[int]:
    """Positions of the names that the patterns mean, in the patterns' order. Each must match something."""
    picked: list[int] = []
    for pattern in patterns:
        found = matching(names, pattern)
        if not found and "," in pattern:
            found = pick(names, [part.strip() for part in pattern.split(",") if part.strip()])
        if not found:
            raise InputError(f"no channel matches {pattern!r}. It has {listing(names)}.", Remedy("pick_from_channels"))
        picked += found
    return list(dict.fromkeys(picked))
