"""The strongest harmonic family in the envelope spectra, wherever it lies."""

from collections.abc import Iterator

import numpy as np

from judder.machines import Line
from judder.physics.harmonics import count_sidebands
from judder.physics.line_search import UNLISTED, LineMatch, LineSearch, long_enough
from judder.signal.mains import MAINS_HZ, MAINS_WANDER

#: A race's line is N (1 ± g) / 2 for N rolling elements. With six or more, BPFO is above the first and BPFI above
#: the second.
LOWEST_RACE_ORDER, LOWEST_INNER_ORDER = 1.8, 4.2
_SPECTRA, _PEAKS = 3, 3


def strongest_family(search: LineSearch, *, lowest: float, speed_error: float | None) -> LineMatch | None:
    """The strongest family above the order ``lowest`` that is present and is not mains hum.

    With a ``speed_error``, as a share of the speed, families at multiples of half the shaft rate are left out.
    """

    def explained(orders: np.ndarray | float, slack: float = 0.0) -> np.ndarray:
        hums = 2 * np.array(MAINS_HZ) / search.average.shaft_hz
        hum = (np.abs(np.subtract.outer(orders, hums)) <= MAINS_WANDER * hums + slack).any(axis=-1)
        off = np.abs(orders - np.rint(2 * np.asarray(orders)) / 2)
        return hum | (np.less(orders, lowest)) | (off <= speed_error * orders + slack if speed_error else False)

    cell = 1 / search.average.stretch_turns
    ignored = explained(np.arange(search.depth.shape[-1]) * search.average.step, cell / 4)
    orders: list[float] = []
    for order in (peak / harmonic for peak in _peaks(search, ignored) for harmonic in (1, 2)):
        if order >= lowest and all(abs(order - other) > cell for other in orders):
            orders.append(order)
    lines = [Line(UNLISTED, "impacts", order, "", fault=True, sideband_order=1.0) for order in orders]
    matches = [search.best_match(line) for line in lines if long_enough(line, search.average)]
    present = [match for match in matches if match and match.present]
    if not (best := max((m for m in present if not explained(m.order)), key=lambda m: m.prominence, default=None)):
        return None
    # A family's even harmonics are a family too.
    halves = [m for m in present if abs(2 * m.order - best.order) < cell and m.prominence > 0.7 * best.prominence]
    return next((half for half in halves if not explained(half.order)), None) if halves else best


def is_modulated(search: LineSearch, family: LineMatch, order: float) -> bool:
    """Whether its impacts are modulated at this order: half of the sidebands show, or a strong line at the order."""
    place, average = (family.sensor, family.band), search.average
    depth, at = search.depth[place], order / average.step
    beside = depth[max(round(0.99 * at - average.cell / 2), 0) : round(1.01 * at + average.cell / 2) + 1]
    sidebands = count_sidebands(depth, search.floor[place], family.order / average.step, at, cell=average.cell)
    return sidebands >= 3 or beside.max(initial=0) >= max(family.strength / 2, 3 * search.floor[place][round(at)])


def _peaks(search: LineSearch, ignored: np.ndarray) -> Iterator[float]:
    """The orders of the highest peaks in the spectra that have the highest."""
    heights = (search.depth / search.floor).reshape(-1, len(ignored))
    heights[:, ignored] = 0
    width = int(2 * search.average.cell)
    for row in heights[np.argsort(-heights.max(axis=1))[:_SPECTRA]]:
        tops = np.r_[0, (row[1:-1] >= row[:-2]) & (row[1:-1] >= row[2:]) & (row[:-2] * row[2:] > 0), 0] * row
        for _ in range(_PEAKS):
            peak = int(tops.argmax())
            tops[max(peak - width, 0) : peak + width] = 0
            yield peak * search.average.step
