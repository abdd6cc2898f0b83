"""Names that tell recordings apart. Arrays may have none, and files in two folders may have the same."""

from collections.abc import Sequence
from pathlib import PurePath

from judder.data.channels import matching
from judder.data.recording import Recording


def distinct_names(recordings: Sequence[Recording]) -> list[str]:
    """Their names, with each one's number where several files or arrays share a name."""
    sources: dict[str, set[object]] = {}
    for recording in recordings:
        sources.setdefault(recording.name, set()).add(recording.source)
    return [
        f"{recording.name} #{number}" if len(sources[recording.name]) > 1 else recording.name
        for number, recording in enumerate(recordings, 1)
    ]


def short_names(recordings: Sequence[Recording]) -> list[str]:
    """Their distinct names, with only as many folders as tell them apart. A model file holds no more of a path."""
    paths = [PurePath(name).parts or ("",) for name in distinct_names(recordings)]
    owners: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
    for parts in paths:
        for start in range(len(parts)):
            owners.setdefault(parts[start:], set()).add(parts)
    shortest = []
    for parts in paths:
        tails = (parts[start:] for start in reversed(range(len(parts))))
        shortest.append(next((tail for tail in tails if len(owners[tail]) == 1), parts))
    return [PurePath(*parts).as_posix() for parts in shortest]


def is_named(name: str, patterns: Sequence[str]) -> bool:
    """Whether one of the patterns matches the name, whole or without some of its first folders."""
    parts = PurePath(name).parts
    spellings = [name, *(PurePath(*parts[start:]).as_posix() for start in range(len(parts)))]
    return any(matching(spellings, pattern) for pattern in patterns)
