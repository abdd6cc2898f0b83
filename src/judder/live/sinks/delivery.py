"""Getting events from the store's outbox to a webhook or a broker, in order, however long that takes."""

import json
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from judder.errors import InputError
from judder.live.links.link import TIMEOUT_S
from judder.live.store import Store
from judder.verdicts.events import Event
from judder.verdicts.stored import STORED_FOR

FIRST_WAIT_S, LONGEST_WAIT_S = 0.5, 60.0
REJECTED_WAIT_S = 3600.0


class RejectedError(OSError):
    """The receiver finds fault with this event. Later ones need not wait for it."""


class ThrottledError(OSError):
    """The receiver says how long to wait."""

    def __init__(self, answer: str, wait_s: float) -> None:
        super().__init__(answer)
        self.wait_s = min(wait_s, REJECTED_WAIT_S)


class Sink(Protocol):
    where: str

    def send(self, body: str) -> str:
        """Deliver an event's JSON, and return the receiver's answer. Raise OSError to have it tried again."""


@contextmanager
def delivering(path: Path, name: str, sink: Sink) -> Iterator[None]:
    """Deliver from a thread, so that a slow receiver holds up no scoring. At the end, what waits gets one more try."""
    stop = threading.Event()
    thread = threading.Thread(target=_Courier(path, name, sink).work, args=(stop,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(2 * TIMEOUT_S)


class _Courier:
    """An event leaves the outbox only when its receiver has taken it."""

    def __init__(self, path: Path, name: str, sink: Sink) -> None:
        self._path, self._name, self._sink = path, name, sink
        # Events up to this number that are still in the outbox were rejected, and wait for the next full round.
        self._passed, self._round_began = 0, time.monotonic()
        self._problem = ""

    def work(self, stop: threading.Event) -> None:
        wait_s = FIRST_WAIT_S
        with Store(self._path, patient=True) as store:
            while True:
                last, asked_s = stop.is_set(), 0.0
                try:
                    self._send_waiting(store)
                    wait_s = FIRST_WAIT_S
                except (OSError, InputError) as error:
                    wait_s = min(2 * wait_s, LONGEST_WAIT_S)
                    asked_s = error.wait_s if isinstance(error, ThrottledError) else 0
                    if str(error) != self._problem or last:
                        message = "Events for %s wait in %s, and will be sent again: %s."
                        logging.getLogger("judder").warning(message, self._sink.where, self._path, error)
                    self._problem = str(error)
                if last:
                    return
                stop.wait(max(wait_s, asked_s))

    def _send_waiting(self, store: Store) -> None:
        if time.monotonic() - self._round_began > REJECTED_WAIT_S:
            self._passed, self._round_began = 0, time.monotonic()
        while queued := store.queued(self._name, after=self._passed):
            for number, body in queued:
                try:
                    self._sink.send(_worded(body))
                    store.delivered(self._name, number)
                    self._problem = ""
                except OSError as error:
                    store.not_delivered(self._name, str(error))
                    if not isinstance(error, RejectedError):
                        raise
                    message = "%s rejects event %d (%s). It is kept, and tried again each hour and at each start."
                    logging.getLogger("judder").warning(message, self._sink.where, number, error)
                self._passed = number


def _worded(body: str) -> str:
    """The event as today's Judder tells it, whichever one stored it."""
    try:
        return json.dumps(Event.from_json(json.loads(body)).as_json(STORED_FOR))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise RejectedError("its record in the store is damaged") from None
