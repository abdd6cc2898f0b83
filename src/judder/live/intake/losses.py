"""Counting the input that was not scored."""

import math
import time
from collections import Counter

from judder.live.intake.packets import Loss
from judder.messages import Message
from judder.verdicts.events import Event, EventKind, LossKind

REPORT_EVERY_S = 60.0
_MOST_NAMED, _LONGEST_TEXT = 20, 300


class Losses:
    """The first loss is reported at once and later ones once a minute, so that many losses make few events."""

    def __init__(self) -> None:
        self.totals: Counter[LossKind] = Counter()
        self._counts: Counter[LossKind] = Counter()
        self._problems: dict[LossKind, Message] = {}
        self._assets: dict[str, None] = {}
        self._reported = -math.inf

    def add(self, loss: Loss) -> None:
        self.totals[loss.kind] += loss.amount
        self._counts[loss.kind] += loss.amount
        if loss.problem:
            parts = (part[:_LONGEST_TEXT] if isinstance(part, str) else part for part in loss.problem.parts)
            self._problems[loss.kind] = Message(*parts)
        if loss.asset and len(self._assets) < _MOST_NAMED:
            self._assets[loss.asset] = None

    def report(self, *, force: bool = False) -> Event | None:
        now = time.monotonic()
        if not self._counts or (now - self._reported < REPORT_EVERY_S and not force):
            return None
        event = Event(EventKind.LOSS, counts=dict(self._counts), assets=tuple(self._assets), problems=self._problems)
        self._counts, self._problems, self._assets, self._reported = Counter(), {}, {}, now
        return event
