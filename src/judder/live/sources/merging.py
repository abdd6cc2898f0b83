"""Several sources as one."""

import queue
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import TypeAlias

from judder.live.links.link import TIMEOUT_S
from judder.live.sources.source import Item, Source

_TURN_S, _AHEAD = 0.25, 32
_Line: TypeAlias = queue.Queue[Item | Exception]


def merged(sources: Sequence[Source]) -> Source:
    """Each is read by a thread of its own. They take turns by time, so that a pile of files starves no stream.

    It ends when all have ended, or when one fails.
    """
    news, stop = threading.Event(), threading.Event()
    lines: list[_Line] = [queue.Queue(_AHEAD) for _ in sources]
    threads = [
        threading.Thread(target=_pump, args=(*pair, news, stop), daemon=True)
        for pair in zip(sources, lines, strict=True)
    ]
    for thread in threads:
        thread.start()
    try:
        while any(thread.is_alive() for thread in threads) or not all(line.empty() for line in lines):
            news.clear()
            for line in lines:
                until = time.monotonic() + _TURN_S
                while not line.empty() and time.monotonic() < until:
                    if isinstance(item := line.get(), Exception):
                        raise item
                    yield item
            if all(line.empty() for line in lines) and not news.wait(_TURN_S):
                yield None
    finally:
        stop.set()
        for thread in threads:
            thread.join(3 * TIMEOUT_S)


def _pump(source: Source, line: _Line, news: threading.Event, stop: threading.Event) -> None:
    def hand_over(item: Item | Exception) -> None:
        while item is not None and not stop.is_set():
            with suppress(queue.Full):
                line.put(item, timeout=_TURN_S)
                news.set()
                return

    try:
        with closing(source):
            for item in source:
                hand_over(item)
                if stop.is_set():
                    return
    except Exception as error:
        hand_over(error)
