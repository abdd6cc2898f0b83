"""Recognising a file that was scored before, though it has since grown or moved."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import BinaryIO

from judder.data.growing import may_grow
from judder.fleet.watched import stamp
from judder.live.store.store import Mark, Store

_PLACES, _PLACE_BYTES = 32, 1 << 13


def is_scored(path: Path, mark: Mark | None) -> bool:
    """Whether the file is unchanged since it was scored. An unreadable one is retried, as the options may differ."""
    if mark is None or not mark.end_s:
        return False
    return (stamp(path) or ())[:2] == (mark.size, mark.modified_ns)


def new_mark(path: Path, part: str, store: Store) -> tuple[Mark, Mark | None]:
    """The file as it is now, and the mark of any scored content that it begins with, whose ``end_s`` it keeps.

    So that an append costs the same at any length, a long text file is hashed at evenly spread places only.
    """
    status, is_log = path.stat(), may_grow(path)
    with path.open("rb") as file:
        digest = cache(partial(_digest, file))
        mark = Mark(
            path, part, status.st_size, status.st_mtime_ns, digest(status.st_size, is_log), 0.0, str(status.st_ino)
        )

        def continued(marks: Iterable[Mark | None], sampled: bool) -> Mark | None:
            same = (old for old in marks if old and old.end_s and old.sha256 == digest(old.size, sampled))
            return max(same, key=lambda old: old.end_s, default=None)

        known = [store.marked(path, part), store.marked_by_inode(mark)]
        # Judder 0.1.0 hashed every file whole.
        earlier = continued(known, is_log) or continued(known, False)
        if not earlier:
            # A move to another disk gives a new inode.
            twins = store.marked_by_content(mark, {mark.sha256, digest(mark.size, False)})
            earlier = next((old for old in twins if old.end_s and not os.path.lexists(old.path)), None)
    return mark._replace(end_s=earlier.end_s if earlier else 0.0), earlier


def _digest(file: BinaryIO, size: int, sampled: bool) -> str:
    """Of the first ``size`` bytes."""
    if sampled and size > _PLACES * _PLACE_BYTES:
        spans = [((size - _PLACE_BYTES) * place // (_PLACES - 1), _PLACE_BYTES) for place in range(_PLACES)]
    else:
        spans = [(start, min(size - start, 1 << 20)) for start in range(0, size, 1 << 20)]
    digest = hashlib.sha256()
    for start, length in spans:
        file.seek(start)
        digest.update(file.read(length))
    return digest.hexdigest()
