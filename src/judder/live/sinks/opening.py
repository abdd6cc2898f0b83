"""Which sink an address stands for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from judder.live.links.broker import Broker
from judder.live.sinks.delivery import Sink
from judder.live.sinks.webhook import Webhook


@dataclass(frozen=True)
class SinkOptions:
    """``token`` and ``form`` are for a webhook. ``credentials`` is the prefix of a broker's environment variables."""

    address: str = field(repr=False)
    is_broker: bool
    token: str = field(default="", repr=False)
    form: str | None = None
    credentials: str | None = None


@contextmanager
def opened(options: SinkOptions) -> Iterator[Sink]:
    if options.is_broker:
        with Broker(options.address, credentials=options.credentials) as broker:
            yield broker
    else:
        yield Webhook(options.address, options.token, options.form)
