"""Which channel and band moved furthest from the baseline, for the reason of an alarm. It decides nothing."""

from typing import Any

import numpy as np

from judder.assessors.spectra import HealthySpectra, decibels
from judder.signal.strokes import runs
from judder.verdicts.findings import significant
from judder.windows.inputs import Inputs
from judder.windows.windows import Windows

_BANDS, _USABLE_BAND = 32, 0.9
_LEAST_DB = 2.0


def band_changes_db(windows: Windows, spectra: HealthySpectra) -> np.ndarray:
    """Shaped ``(windows, sensors, bands)``: each level over the healthy one under the window's conditions."""
    powers = spectra.density(windows), 10 ** (spectra.expected_db(windows.conditions) / 10)
    now, healthy = (np.add.reduceat(power, _edges(spectra.segment), axis=2)[..., :-1] for power in powers)
    return decibels(now) - decibels(healthy)


def largest_change(changes_db: np.ndarray, inputs: Inputs, segment: int, kind: str | None) -> dict[str, Any]:
    """The fields of the finding, from ``(sensors, bands)``. A clear rise comes before any fall.

    Only sensors of this ``kind`` are looked at, if one is given. They are named if no band of theirs moved.
    """
    edges, sensors = _edges(segment), inputs.sensors
    of_kind = np.array([kind in (None, sensor.kind) for sensor in sensors])
    has_bands = of_kind & np.array([sensor.kind != "temperature" for sensor in sensors])
    changes_db = changes_db * (has_bands[:, None] & (edges[:-1] < np.array(inputs.bands)[:, None] * segment / 2))
    sizes = changes_db if changes_db.max() >= _LEAST_DB else -changes_db
    if sizes.max() < _LEAST_DB:
        return {"sensors": [sensors[number].name for number in np.flatnonzero(of_kind)]} if kind else {}
    sensor, peak = np.unravel_index(sizes.argmax(), sizes.shape)
    bands = next(run for run in runs(sizes[sensor] >= sizes.max() / 2) if run.start <= peak < run.stop)
    low_hz, high_hz = (edges[[bands.start, bands.stop]] - 0.5) * inputs.sample_rate / segment
    return {
        "channel": sensors[sensor].name,
        "low_hz": significant(low_hz, 3),
        "high_hz": significant(high_hz, 3),
        "change_db": round(float(changes_db[sensor, bands].mean()), 1),
    }


def _edges(segment: int) -> np.ndarray:
    """The first bin of each band, and the bin after the last. Bands widen upwards, and leave out the mean."""
    top = min(_USABLE_BAND * segment / 2, segment // 2)
    return np.unique(np.square(np.linspace(1, np.sqrt(top), _BANDS + 1)).round().astype(int))
