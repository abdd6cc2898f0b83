"""The bounded queue between a network thread and the monitor."""

import threading
from collections import Counter, deque
from collections.abc import Iterator
from typing import Generic, TypeVar

from judder.live.intake.packets import Loss
from judder.verdicts.events import LossKind

MOST_BYTES = 256 << 20
_OVERHEAD_BYTES = 512
T = TypeVar("T")


class Backlog(Generic[T]):
    """When it is full it is emptied, because dropping single packets would leave no whole window."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self.waiting_bytes, self.most_bytes = 0, most_bytes
        self._waiting: deque[tuple[T, int]] = deque()
        self._dropped: Counter[LossKind] = Counter()
        self._changed = threading.Condition()

    def add(self, entry: T, size: int) -> None:
        """Any thread may call this, and it does not wait for room."""
        size += _OVERHEAD_BYTES
        with self._changed:
            if self.waiting_bytes + size > self.most_bytes and self._waiting:
                self._dropped[LossKind.OVERLOAD] += len(self._waiting)
                self._waiting.clear()
                self.waiting_bytes = 0
            self._waiting.append((entry, size))
            self.waiting_bytes += size
            self._changed.notify()

    def drop(self, kind: LossKind) -> None:
        with self._changed:
            self._dropped[kind] += 1
            self._changed.notify()

    def entries(self) -> Iterator[T | Loss | None]:
        """Without end. None says that nothing has come for a moment."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._dropped, timeout=0.25)
                dropped, self._dropped = self._dropped, Counter()
                entry, size = self._waiting.popleft() if self._waiting else (None, 0)
                self.waiting_bytes -= size
            yield from (Loss(kind, count) for kind, count in dropped.items())
            yield entry
