"""Channels: their names, and picking them by name or pattern."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from judder.errors import InputError

_BRACKETED = re.compile(r"(.*?\S)[\s_]*(?:\(([^()]{1,16})\)|\[([^\[\]]{1,16})\])")
_NOT_A_UNIT = re.compile(r"[\d\s:,.]+|[xyzXYZH]|[A-Za-z]{2,}\s?\d+")
_SUFFIX = re.compile(r"[_ ](g|mg|mps2|ms2|mm|um|deg|rad|rpm|degC|mV|Nm)$")


@dataclass(frozen=True)
class Channel:
    """``sample_rate`` is set only when the channel was sampled more slowly than its recording."""

    name: str
    unit: str | None = None
    sample_rate: float | None = None


def split_unit(heading: str) -> tuple[str, str | None]:
    """``"x (m/s²)"`` gives ``("x", "m/s²")``. A unit after an underscore stays in the name too."""
    heading = heading.strip()
    if match := _BRACKETED.fullmatch(heading[:300]):
        unit = (match[2] or match[3]).strip()
        if unit and not _NOT_A_UNIT.fullmatch(unit):
            return match[1], None if unit == "-" else unit
    suffix = _SUFFIX.search(heading)
    return heading, suffix[1] if suffix else None


def split_units(headings: Sequence[str]) -> tuple[list[str], list[str | None]]:
    """Names and units of a table's columns. Brackets that alone tell two columns apart stay in the name."""
    pairs = [split_unit(heading) for heading in headings]
    spellings = Counter(name for name, _ in set(pairs))
    names = [name if spellings[name] == 1 else full.strip() for (name, _), full in zip(pairs, headings, strict=True)]
    return names, [unit for _, unit in pairs]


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
    spellings = pattern.casefold(), split_unit(pattern)[0].casefold()
    exact = [i for i, name in enumerate(folded) if name in spellings]
    return exact or [i for i, name in enumerate(folded) if fnmatchcase(name, spellings[0])]


def pick(names: Sequence[str], patterns: Sequence[str]) -> list[int]:
    """Positions of the names that the patterns mean, in the patterns' order. Each must match something."""
    picked: list[int] = []
    for pattern in patterns:
        found = matching(names, pattern)
        if not found and "," in pattern:
            found = pick(names, [part.strip() for part in pattern.split(",") if part.strip()])
        if not found:
            raise InputError(
                f"no channel matches {pattern!r}. It has {listing(names)}. Pick from them with --channels."
            )
        picked += found
    return list(dict.fromkeys(picked))
