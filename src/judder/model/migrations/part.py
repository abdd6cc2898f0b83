"""A model as its file has it, which is what migrations work on."""

from dataclasses import dataclass
from typing import Any


@dataclass
class Part:
    """A dataclass as the file has it, before it is built."""

    kind: str
    fields: dict[str, Any]
