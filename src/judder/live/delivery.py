"""Getting events from the store's outbox to a webhook or a broker, in order, however long that takes."""

import logging
import os
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from typing import Protocol
from urllib.error import HTTPError
from urllib.parse import urlsplit

from judder.errors import InputError
from judder.live.store import Store

FIRST_WAIT_S, LONGEST_WAIT_S = 0.5, 60.0
_TIMEOUT_S = 10.0
_NEVER_ACCEPTED = (400, 413, 422)


class Sink(Protocol):
    name: str
    where: str

    def send(self, body: str) -> None:
        """Raise OSError to have it tried again."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn the POST into a GET, and hand the token to another host."""

    def redirect_request(self, *_: object) -> None:
        return None


class Webhook:
    """Only the host is ever shown: the path of a webhook is often its secret."""

    name = "webhook"

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or parts.username or not url.isascii() or not url.isprintable() or " " in url:
            raise InputError("A webhook looks like https://HOST/PATH, with any token in JUDDER_WEBHOOK_TOKEN.")
        self._url, self.where, self._headers = url, parts.netloc, {"Content-Type": "application/json"}
        if token := os.environ.get("JUDDER_WEBHOOK_TOKEN", "").strip():
            if not (token.isascii() and token.isprintable()):
                raise InputError("JUDDER_WEBHOOK_TOKEN must be one line of ASCII. Set it again.")
            self._headers["Authorization"] = f"Bearer {token}"

    def send(self, body: str) -> None:
        request = urllib.request.Request(self._url, body.encode(), self._headers)
        try:
            urllib.request.build_opener(_NoRedirects).open(request, timeout=_TIMEOUT_S).close()
        except HTTPError as error:
            error.close()
            if error.code not in _NEVER_ACCEPTED:
                raise OSError(f"HTTP {error.code}") from None
            logging.getLogger("judder").warning("%s rejects an event (HTTP %d); it is skipped.", self.where, error.code)
        except HTTPException as error:
            raise OSError(type(error).__name__) from None


@contextmanager
def delivering(path: Path, sink: Sink) -> Iterator[None]:
    """Deliver from a thread, so that a slow receiver holds up no scoring. At the end, what waits gets one more try."""
    stop = threading.Event()
    thread = threading.Thread(target=_deliver, args=(path, sink, stop), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(2 * _TIMEOUT_S)


def _deliver(path: Path, sink: Sink, stop: threading.Event) -> None:
    logger, wait_s = logging.getLogger("judder"), FIRST_WAIT_S
    with Store(path) as store:
        while True:
            last = stop.is_set()
            try:
                while queued := store.queued(sink.name):
                    for number, body in queued:
                        sink.send(body)
                        store.delivered(sink.name, number)
                wait_s = FIRST_WAIT_S
            except (OSError, InputError) as error:
                if wait_s == FIRST_WAIT_S or last:
                    logger.warning("Events for %s wait in %s, and will be sent again: %s.", sink.where, path, error)
                wait_s = min(2 * wait_s, LONGEST_WAIT_S)
            if last:
                return
            stop.wait(wait_s)
