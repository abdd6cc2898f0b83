"""What to read from a controller for one asset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from judder.errors import InputError
from judder.verdicts.verdict import CONDITIONS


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


def parse_nodes(pairs: Sequence[str], sample_rate: float | None) -> AssetNodes:
    """From ``NAME=NODE`` texts. A name is that of a condition, or else a channel's."""
    nodes: dict[str, Node] = {}
    for pair in pairs:
        name, _, node = pair.partition("=")
        if "=" not in node or name.strip() in ("", "ns", "nsu", *nodes):
            raise InputError(f"--node takes NAME=NODE, each name once, such as 'x=ns=2;s=Axis3.X'; got {pair!r}.")
        nodes[name.strip()] = Node(node.strip())
    conditions = {name: nodes.pop(name) for name in CONDITIONS if name in nodes}
    return AssetNodes(nodes, conditions, sample_rate)
