"""Messages waiting between the network and the monitor."""

import threading
import time
from collections import Counter, deque
from collections.abc import Iterator

from judder.errors import InputError
from judder.live import payload
from judder.live.monitor import Item
from judder.live.packets import Loss

MOST_BYTES = 256 << 20
_OVERHEAD_BYTES = 512


class Inbox:
    """When it is full, all of it is dropped. Dropping a packet here and there would leave no whole window."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self.waiting_bytes, self._most_bytes = 0, most_bytes
        self._messages: deque[tuple[bytes, str, float]] = deque()
        self._dropped: Counter[str] = Counter()
        self._changed = threading.Condition()

    def put(self, message: bytes, source: str) -> None:
        """For any thread; it never waits."""
        source = source[:200]
        with self._changed:
            if len(message) > payload.MAX_BYTES:
                self._dropped["oversized"] += 1
            else:
                if self.waiting_bytes + len(message) + _OVERHEAD_BYTES > self._most_bytes:
                    self._dropped["overload"] += len(self._messages)
                    self._messages.clear()
                    self.waiting_bytes = 0
                self._messages.append((message, source, time.monotonic()))
                self.waiting_bytes += len(message) + _OVERHEAD_BYTES
            self._changed.notify()

    def __iter__(self) -> Iterator[Item]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._messages or self._dropped, timeout=0.25)
                dropped, self._dropped = self._dropped, Counter()
                waiting = self._messages.popleft() if self._messages else None
                self.waiting_bytes -= len(waiting[0]) + _OVERHEAD_BYTES if waiting else 0
            yield from (Loss(kind, count) for kind, count in dropped.items())
            yield _unpacked(*waiting) if waiting else None


def _unpacked(message: bytes, source: str, received: float) -> Item:
    try:
        return payload.decode(message, source, received)
    except InputError as error:
        return Loss("malformed", 1, None, f"{source}: {error}")
