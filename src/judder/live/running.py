"""Joining a source, a monitor and its outputs, and running them until the source ends or the process is told to."""

import logging
import signal
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from judder.data import ReadOptions
from judder.live.broker import Broker
from judder.live.delivery import Sink, delivering
from judder.live.monitor import Item, Monitor
from judder.live.packets import Packet
from judder.live.sources.inbox import Inbox
from judder.live.verdict import Verdict


@contextmanager
def subscribed(url: str) -> Iterator[Inbox]:
    """The messages on a broker's topic, as a source."""
    inbox = Inbox()
    with Broker(url, inbox.put):
        yield inbox


def with_defaults(source: Iterable[Item], read: ReadOptions) -> Iterator[Item]:
    """Give packets the machine file, and the speed where they state none."""
    for item in source:
        if isinstance(item, Packet):
            rpm = read.rpm if item.tags.rpm is None else item.tags.rpm
            item = replace(item, tags=replace(item.tags, rpm=rpm, machine=read.machine))
        yield item


@contextmanager
def stopped_by_signal() -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM end the run between two items. A second one has its usual effect."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    usual = {number: signal.getsignal(number) for number in numbers}

    def restore(*_: object) -> None:
        stop.set()
        for number, handler in usual.items():
            signal.signal(number, handler)

    for number in numbers:
        signal.signal(number, restore)
    try:
        yield stop
    finally:
        restore()


def run(monitor: Monitor, source: Iterable[Item], sinks: Sequence[Sink] = ()) -> None:
    """Sinks need a monitor with a store, which holds their outbox."""
    counts = Counter[str]()

    def count(verdict: Verdict, _: float) -> None:
        counts[verdict.status] += 1
        # A wrong option makes everything unreadable, which should not wait to be said until it has lasted.
        if verdict.status == "unreadable" and counts["unreadable"] == 1:
            logging.getLogger("judder").warning("%s", verdict.reason)

    monitor.observers.append(count)
    monitor.store.queue_for(sink.name for sink in sinks)
    with ExitStack() as stack:
        for sink in sinks:
            assert monitor.store.path
            stack.enter_context(delivering(monitor.store.path, sink))
        with stopped_by_signal() as stop:
            for item in source:
                monitor.take(item)
                if stop.is_set():
                    break
        monitor.flush()
    summary = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    logging.getLogger("judder").info("Verdicts: %s.", summary or "none; nothing new came")
