"""Packets of samples, and whether each one continues the last."""

import math
from collections import deque
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import NamedTuple

import numpy as np

from judder.data import Tags
from judder.data.layout.tracks import RATE_TOLERANCE
from judder.messages import Message
from judder.model.stream import StreamHeader
from judder.verdicts.events import LossKind

JITTER_S = 0.1
"""How far a packet's time may be from the end of the one before it."""
RESET_AFTER_S = 30.0
"""If only packets with old times arrive for this long, the sensor's clock is assumed to have been set back."""
UNTIMED = np.nan
"""The time of samples that bring none. The monitor gives them one."""
_LARGEST = 1e12
"""Larger values are not measurements, and their squares could overflow."""


@dataclass(frozen=True)
class Packet:
    """Gap-free ``(channels, n)`` samples, the first taken at ``time_s`` since 1970. The header's name is the source."""

    asset: str
    samples: np.ndarray
    time_s: float
    header: StreamHeader
    tags: Tags = field(default_factory=Tags)
    sequence: int | None = None
    received: float = field(default_factory=monotonic)
    #: Whether it is a later part of the asset's last packet, which was cut where its conditions change.
    is_rest: bool = False

    @property
    def end_s(self) -> float:
        return self.time_s + self.samples.shape[1] / self.header.sample_rate

    def has_header(self, header: StreamHeader) -> bool:
        """Whether it has this source and these channels, at about this rate."""
        if self.header is header:
            return True
        same_rate = math.isclose(self.header.sample_rate, header.sample_rate, rel_tol=RATE_TOLERANCE)
        return same_rate and replace(self.header, sample_rate=header.sample_rate) == header


def finite_ends(packet: Packet) -> list[Packet]:
    """The packet itself or, if it has non-finite values, its parts before the first and after the last of them."""
    samples = packet.samples
    # The sum of squares takes one quick pass, and nearly always settles it.
    if np.vdot(samples, samples) < _LARGEST**2:
        return [packet]
    bad = np.flatnonzero(~(np.abs(samples) < _LARGEST).all(axis=0))
    if not len(bad):
        return [packet]
    resumes_s = packet.time_s + (bad[-1] + 1) / packet.header.sample_rate
    return [
        replace(packet, samples=samples[:, : bad[0]]),
        replace(packet, samples=samples[:, bad[-1] + 1 :], time_s=resumes_s),
    ]


class Loss(NamedTuple):
    """Input that was not scored, or that never came."""

    kind: LossKind
    amount: int = 1
    asset: str | None = None
    problem: Message | None = None


class Placement(NamedTuple):
    taken: bool
    joined: bool
    loss: Loss | None = None


class Sequencer:
    """Two packets are joined only if both their numbers and their times say that nothing lies between them.

    ``stored_until_s`` is where the asset's stored verdicts end, so that a restart judges nothing a second time.
    """

    def __init__(self, stored_until_s: float | None = None) -> None:
        self._start_s = -np.inf if stored_until_s is None else stored_until_s - JITTER_S
        self.end_s: float | None = None
        self._sequences: deque[int | None] = deque(maxlen=64)
        self._refusing_since: float | None = None

    def place(self, packet: Packet) -> Placement:
        if packet.is_rest:
            taken = self._refusing_since is None
            self.end_s = packet.end_s if taken else self.end_s
            return Placement(taken, taken)
        last = self._sequences[-1] if self._sequences else None
        step = None if last is None or packet.sequence is None else packet.sequence - last
        # Coarse clocks give several packets one time, and then only their numbers order them.
        old = packet.time_s < self._start_s or (packet.time_s == self._start_s and (step or 0) < 1)
        if old and step != 1:
            self._refusing_since = packet.received if self._refusing_since is None else self._refusing_since
            if packet.received - self._refusing_since < RESET_AFTER_S:
                repeated = step is not None and packet.sequence in self._sequences
                kind = LossKind.REPEATED if repeated else LossKind.LATE
                return Placement(False, False, Loss(kind, 1, packet.asset))
        end_s = self.end_s
        self._start_s, self.end_s, self._refusing_since = packet.time_s, packet.end_s, None
        self._sequences.append(packet.sequence)
        if end_s is None:
            return Placement(True, False)
        if step is not None and step > 1:
            return Placement(True, False, Loss(LossKind.LOST, step - 1, packet.asset))
        # With no numbers, only the time can show that one short packet is missing.
        slack_s = min(JITTER_S, (packet.end_s - packet.time_s) / 2) if step is None else JITTER_S
        return Placement(True, step in (None, 1) and abs(packet.time_s - end_s) <= slack_s)
