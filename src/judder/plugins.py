"""The names that a plug-in builds on. Each is imported on first use, so that a model's steps load quickly."""

from pkgutil import resolve_name
from typing import Any

_HOMES = {
    "Classifier": "judder.methods.base:Classifier",
    "Component": "judder.machines.component:Component",
    "Detector": "judder.methods.base:Detector",
    "Packet": "judder.live.intake.packets:Packet",
    "Scorer": "judder.scorers:Scorer",
    "SourceKind": "judder.live.sources.schemes:Kind",
    "Table": "judder.data.readers.base:Table",
    "Channel": "judder.data:Channel",
    "StreamHeader": "judder.model.stream:StreamHeader",
    "slicing": "judder.data.readers.base:slicing",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'judder.plugins' has no attribute {name!r}")
    return resolve_name(_HOMES[name])
