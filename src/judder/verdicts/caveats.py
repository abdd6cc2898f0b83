"""Why a verdict or an opinion may mislead."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any, ClassVar

from judder.messages import Worded


class Doubt(StrEnum):
    """The codes of caveats."""

    TRAINED_ON = auto()
    OTHER_ASSET = auto()


@dataclass(frozen=True, init=False)
class Caveat(Worded):
    """A doubt with its ``fields``, which must be hashable."""

    wording: ClassVar[str] = "judder.wording.caveats:caveat_text"
    doubt: Doubt
    fields: tuple[tuple[str, Any], ...]

    def __init__(self, doubt: Doubt, **fields: Any) -> None:
        vars(self).update(doubt=doubt, fields=tuple(fields.items()))
