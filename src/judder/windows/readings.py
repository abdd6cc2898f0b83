"""What a model of readings reads, and how a table's channels are wired to it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from judder.data import Channel, Recording
from judder.data.channels import listing
from judder.data.readings.log import ReadingLog
from judder.data.units import conversion_factor, quantity
from judder.errors import InputError
from judder.windows.inputs import Header, Inputs, Wiring

_IN_KELVIN = {"celsius": (1.0, 273.15), "fahrenheit": (5 / 9, 459.67 * 5 / 9), "kelvin": (1.0, 0.0)}


@dataclass(frozen=True)
class ReadingInputs(Inputs):
    """Each window is one reading, and ``sample_rate`` is how often they came in training."""

    def select(self, recording: Recording) -> Recording:
        """Channels are matched by name, so the others need not be left out."""
        return recording

    def wire(self, header: Header) -> Wiring:
        """All that cuts samples into windows comes through here."""
        raise InputError(
            f"{header.name}: this is a model of readings, and what was asked needs a model of waveforms. "
            "Score the readings as a table."
        )


def values_for(log: ReadingLog, wanted: Sequence[Channel]) -> np.ndarray:
    """The log's values of these channels, in their order and their units."""
    names = [channel.name for channel in log.channels]
    places = {name.casefold(): row for row, name in enumerate(names)} | {name: row for row, name in enumerate(names)}
    rows = {one.name: places.get(one.name, places.get(one.name.casefold(), -1)) for one in wanted}
    if missing := [name for name, row in rows.items() if row < 0]:
        raise InputError(f"{log.name} has no {listing(missing)}. It has {listing(names)}. Export the same channels.")
    return np.array([_in_unit(log, rows[one.name], one.unit) for one in wanted])


def _in_unit(log: ReadingLog, row: int, unit: str | None) -> np.ndarray:
    own, values = log.channels[row], log.values[row]
    if not (own.unit and unit) or own.unit == unit:
        return values
    if factor := conversion_factor(own.unit, unit):
        return values * factor
    source, target = (_IN_KELVIN.get(quantity(one) or "") for one in (own.unit, unit))
    if source and target:
        return (values * source[0] + source[1] - target[1]) / target[0]
    raise InputError(f"{log.name} has {own.name} in {own.unit}, which cannot be turned into {unit}. Export it in that.")
