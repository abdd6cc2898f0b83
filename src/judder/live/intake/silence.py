"""Noticing that nothing comes from an asset."""

import time

from judder.live.ledger import Ledger
from judder.verdicts.events import Event, EventKind, Explanation, MonitorReason


class Silence:
    """``after_s`` replaces each asset's own limit."""

    def __init__(self, ledger: Ledger, after_s: float | None) -> None:
        self._ledger, self._after_s = ledger, after_s
        self._heard = dict.fromkeys(ledger.states, time.monotonic())

    def quiet_s(self, asset: str) -> float:
        """The time since the asset was last heard, or else first asked about."""
        now = time.monotonic()
        return now - self._heard.setdefault(asset, now)

    def hear(self, asset: str) -> None:
        self._heard[asset] = time.monotonic()
        if self._ledger.states[asset].silent:
            self._set(asset, False)

    def excuse_locks(self) -> None:
        """What came while the store was locked is still queued, so that time is not silence."""
        if waited_s := self._ledger.store.take_waited_s():
            self._heard = {asset: min(at + waited_s, time.monotonic()) for asset, at in self._heard.items()}

    def check(self) -> None:
        for asset, state in list(self._ledger.states.items()):
            quiet_s, limit_s = self.quiet_s(asset), self._after_s or state.silence_limit_s
            if not state.silent and limit_s and quiet_s > limit_s:
                self._set(asset, True, Explanation(MonitorReason.NOTHING_CAME, {"quiet_s": round(quiet_s)}))

    def forget(self, asset: str) -> None:
        self._heard.pop(asset, None)

    def _set(self, asset: str, silent: bool, reason: Explanation | None = None) -> None:
        kind = EventKind.SILENT if silent else EventKind.RESUMED
        with self._ledger.changing(asset) as (state, events):
            state.silent = silent
            events.append(Event(kind, asset, source=state.source, reason=reason))
