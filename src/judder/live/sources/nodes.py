"""What to read from a controller for one asset."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Node(NamedTuple):
    """A variable, as ``ns=2;s=Axis3.X`` or ``nsu=URI;s=Axis3.X``, and the factor for its values."""

    id: str
    scale: float = 1.0


@dataclass(frozen=True)
class AssetNodes:
    """``channels`` are by heading, such as ``x [g]``, and ``conditions`` by their names in a manifest."""

    channels: Mapping[str, Node] = field(default_factory=dict)
    conditions: Mapping[str, Node] = field(default_factory=dict)
    sample_rate: float | None = None
