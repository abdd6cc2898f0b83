"""Progress bars on long work: drawn under the command line, silent in a library call."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")
_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


def track(items: Iterable[T], description: str, *, total: float | None = None) -> Iterator[T]:
    """Yield ``items``, advancing a bar if one is being shown."""
    display = _display.get()
    if display is None:
        yield from items
        return
    task = display.add_task(description, total=len(items) if total is None and isinstance(items, Sized) else total)
    display.start()
    try:
        for item in items:
            yield item
            display.advance(task)
    finally:
        display.remove_task(task)
        if not display.tasks:
            display.stop()


@contextmanager
def shown_on(display: "Progress") -> Iterator[None]:
    """Draw the bars of everything in the block on ``display``."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
        display.stop()
