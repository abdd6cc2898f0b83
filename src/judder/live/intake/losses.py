"""Counting the input that was not scored."""

import math
import time
from collections import Counter

from judder.live.alarms import Event, new_event
from judder.live.intake.packets import Loss

KINDS = (
    *("lost", "repeated", "late", "malformed", "oversized", "overload"),
    *("not_finite", "no_model", "too_many_assets", "unopened", "bad_status", "no_conditions"),
)
REPORT_EVERY_S = 60.0
_MOST_NAMED = 20


class Losses:
    """The first loss is reported at once and later ones once a minute, so that many losses make few events."""

    def __init__(self) -> None:
        self.totals: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()
        self._reasons: dict[str, str] = {}
        self._assets: dict[str, None] = {}
        self._reported = -math.inf

    def add(self, loss: Loss) -> None:
        self.totals[loss.kind] += loss.amount
        self._counts[loss.kind] += loss.amount
        if loss.reason:
            self._reasons[loss.kind] = loss.reason[:300]
        if loss.asset and len(self._assets) < _MOST_NAMED:
            self._assets[loss.asset] = None

    def report(self, *, force: bool = False) -> Event | None:
        now = time.monotonic()
        if not self._counts or (now - self._reported < REPORT_EVERY_S and not force):
            return None
        event = new_event("loss", None, counts=dict(self._counts), assets=list(self._assets), reasons=self._reasons)
        self._counts, self._reasons, self._assets, self._reported = Counter(), {}, {}, now
        return event
