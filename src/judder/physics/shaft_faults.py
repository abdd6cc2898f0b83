"""Unbalance, misalignment and looseness, from the velocity at multiples of the shaft rate."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from judder.data.channels import words
from judder.physics.spectra import OVERSAMPLE, StretchSpectra
from judder.physics.velocity import VELOCITY_BAND_HZ, velocity_gain
from judder.signal.mains import MAINS_HZ
from judder.signal.spectra import power
from judder.signal.speed import local_median
from judder.windows.inputs import Input

SHAFT_FAULTS = ("unbalance", "misalignment", "looseness")
ORDERS = np.arange(1, 21) / 2
#: Without a class, in mm/s: the first is past zone B for all but large machines on flexible supports, and the second
#: for those too.
LEVELS_WITHOUT_CLASS = (4.5, 7.1)
_FEWEST_TURNS = 8
_DIRECTIONS = {
    "axial": {"axial", "ax"},
    "horizontal": {"horizontal", "horiz", "hor", "h"},
    "vertical": {"vertical", "vert", "v"},
}


class ShaftFault(NamedTuple):
    name: str
    sensor: int
    #: Of its strongest line.
    order: float
    #: The RMS of the lines that make its pattern.
    velocity_mm_s: float
    #: That over the least that matters.
    ratio: float
    likely: bool
    evidence: str


class OrderVelocities:
    """Gathers each sensor's velocity at ORDERS, and the cross spectrum of the sensors at 1X, over stretches."""

    def __init__(self, sensors: Sequence[Input]) -> None:
        self.sensors = sensors
        self._squares, self._duration_s = np.zeros((len(sensors), len(ORDERS))), 0.0
        self._cross = np.zeros((len(sensors), len(sensors)), complex)

    def add(self, spectra: StretchSpectra, factor: float) -> None:
        """``factor`` is the real speed over the one that the stretch assumes."""
        turns, duration_s = factor * spectra.stretch.turns, spectra.stretch.duration_s
        # A slower shaft's lines lie below the band for which the levels are set.
        if turns < _FEWEST_TURNS or turns / duration_s < 0.9 * VELOCITY_BAND_HZ[0]:
            return
        spectrum = np.ascontiguousarray(spectra.spectrum[:, : int((ORDERS[-1] + 0.5) * turns * OVERSAMPLE)])
        cycles = np.arange(spectrum.shape[1]) / OVERSAMPLE
        lines = np.abs(np.subtract.outer(cycles, ORDERS * turns)) <= np.maximum(2, 0.005 * ORDERS * turns)
        gains = np.array([velocity_gain(sensor.unit, ORDERS * turns / duration_s) for sensor in self.sensors])
        powers = power(spectrum)
        above_floor = (powers - local_median(powers, cell=OVERSAMPLE) / np.log(2)) @ lines
        self._squares += duration_s * np.maximum(above_floor, 0) * np.nan_to_num(gains) ** 2
        self._cross += duration_s * spectrum[:, lines[:, 1]] @ spectrum[:, lines[:, 1]].conj().T
        self._duration_s += duration_s

    @property
    def mm_s(self) -> np.ndarray:
        """RMS, shaped ``(sensors, orders)``; 0 where the unit is unknown."""
        return np.sqrt(self._squares / (self._duration_s or 1))

    def facing(self, direction: str) -> list[int]:
        """The sensors whose names say that they measure in this direction."""
        return [row for row, sensor in enumerate(self.sensors) if _DIRECTIONS[direction] & set(words(sensor.name))]

    def radial_phase_deg(self) -> float | None:
        """From 0 to 180, between the first horizontal and the first vertical sensor at 1X."""
        pairs = zip(self.facing("horizontal"), self.facing("vertical"), strict=False)
        return next((abs(float(np.angle(self._cross[pair], deg=True))) for pair in pairs), None)


def shaft_faults(
    orders: OrderVelocities, overall_mm_s: np.ndarray, limits: Sequence[float] | None, shaft_hz: float
) -> Iterator[ShaftFault]:
    """The faults whose pattern shows at a level that matters.

    Parameters
    ----------
    orders : OrderVelocities
    overall_mm_s : array
        Each sensor's velocity RMS.
    limits : three floats, optional
        The machine's zone boundaries. A fault's lines must reach zone C by themselves, and zone D makes it likely.
    shaft_hz : float
    """
    least, high = limits[1:] if limits else LEVELS_WITHOUT_CLASS
    lines = orders.mm_s
    once, twice, names = lines[:, 1], lines[:, 3], [sensor.name for sensor in orders.sensors]
    overall = np.fmax(overall_mm_s, np.linalg.norm(lines, axis=1)) + 1e-12
    axial = np.isin(np.arange(len(lines)), orders.facing("axial"))
    radial_once = once[~axial].max(initial=0)

    def strongest(levels: np.ndarray, pattern: np.ndarray) -> int | None:
        fitting = np.where(pattern & (levels >= least), levels, 0)
        return int(fitting.argmax()) if fitting.any() else None

    def fault(name: str, row: int, order: float, level: float, evidence: str, *, sure: bool) -> ShaftFault:
        return ShaftFault(name, row, order, level, level / least, sure, evidence)

    # A loose part strikes its stop once a turn, or once in two, which gives a long series of harmonics.
    series = lines[:, (ORDERS != 1) & (ORDERS != 2)]
    levels, counts = np.linalg.norm(series, axis=1), (series >= least / 4).sum(axis=1)
    loose = (counts >= 4) & (levels >= once / 2) & (np.linalg.norm(lines, axis=1) >= 0.8 * overall)
    if (row := strongest(levels, loose)) is not None:
        said = (
            f"{counts[row]} harmonics of the shaft besides 1X and 2X add up to {levels[row]:.1f} mm/s on {names[row]}."
        )
        yield fault("looseness", row, ORDERS[lines[row].argmax()], levels[row], said, sure=levels[row] >= high)

    low_orders = ~loose & (np.hypot(once, twice) >= 0.8 * overall)
    along = strongest(once, low_orders & axial & (once >= radial_once) & (not axial.all()))
    if (row := strongest(twice, low_orders & (twice >= radial_once / 2))) is not None:
        said = f"2X is {twice[row]:.1f} mm/s on {names[row]}, against {once[row]:.1f} at 1X."
        electrical = min(abs(shaft_hz / mains_hz - 1) for mains_hz in MAINS_HZ) < 0.01
        if along is not None:
            said += " The axial 1X is high too."
        if electrical:
            said += " It lies near twice the mains frequency, where electrical faults show too."
        sure = along is not None or (twice[row] >= high and not electrical)
        yield fault("misalignment", row, 2, twice[row], said, sure=sure)
    elif along is not None:
        said = f"1X is {once[along]:.1f} mm/s on {names[along]}, more than radially. A bent shaft does that too."
        yield fault("misalignment", along, 1, once[along], said, sure=False)

    if along is None and (row := strongest(once, ~axial & ~loose & (once >= 0.8 * overall))) is not None:
        said = f"1X is {once[row]:.1f} mm/s on {names[row]}, out of {overall[row]:.1f} overall."
        sure = once[row] >= high
        if (phase := orders.radial_phase_deg()) is not None:
            sure = abs(phase - 90) <= 40
            said += f" Horizontal and vertical are {phase:.0f}° apart, "
            said += "as for a rotating force." if sure else "so a soft foot, a belt or a resonance could be the cause."
        yield fault("unbalance", row, 1, once[row], said, sure=sure)
