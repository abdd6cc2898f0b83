"""What a source is, and what it is given."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from judder.data import ReadOptions
from judder.errors import InputError
from judder.fleet.watched import WatchedFleet
from judder.live.intake.files import Arrival
from judder.live.intake.packets import Loss, Packet
from judder.live.sources.conditions import ConditionLog
from judder.live.sources.nodes import AssetNodes
from judder.live.store import Store
from judder.messages import Remedy

SETTLE_S = 5.0

Item: TypeAlias = Packet | Arrival | Loss | None
"""What a source yields. While nothing comes, it yields None at least once a second, so that silence is noticed."""
Source: TypeAlias = Generator[Item, None, None]
"""Closing it releases any connection."""


@dataclass(frozen=True)
class SourceOptions:
    """A source's address, and the options that say how to read it."""

    address: str
    read: ReadOptions = field(default_factory=ReadOptions)
    asset: str | None = None
    once: bool = False
    settle_s: float = SETTLE_S
    form: str = "text"
    speed: float | None = None
    #: The prefix of the environment variables with a user's name, password and certificates.
    credentials: str | None = None
    server_certificate: Path | None = None
    #: What to read from a controller, by asset.
    nodes: Mapping[str, AssetNodes] = field(default_factory=dict)
    #: For messages of readings: the path to each channel, by its heading.
    fields: Mapping[str, str] = field(default_factory=dict)
    #: Where a controller's conditions go, and where Judder keeps its own certificate. A run's sources share both.
    conditions: ConditionLog = field(default_factory=ConditionLog)
    own_folder: Path = Path()

    def allow_only(self, *allowed: str, kind: str) -> None:
        """Refuse the options that this kind of source would ignore."""
        stated = vars(self.read) | {"asset": self.asset, "node": self.nodes, "field": self.fields}
        if given := next((name for name, value in stated.items() if value and name not in allowed), None):
            raise InputError(Remedy("drop_source_option", keyword=given, flag=given.replace("_", "-"), source=kind))


Opener: TypeAlias = Callable[[SourceOptions, WatchedFleet, Store], Source]
"""Makes a source. The fleet says which channels each asset needs, and the store what was scored before."""


def waiting(seconds: float) -> Iterator[None]:
    """Sleep, yielding None often enough for the monitor's timers."""
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        time.sleep(min(left, 0.25))
        yield None
