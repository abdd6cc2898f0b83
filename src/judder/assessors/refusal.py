"""The error for recordings that a model will not learn."""

from judder.errors import InputError
from judder.messages import Message, Remedy
from judder.verdicts.findings import Finding


class NotLearnedError(InputError):
    """It keeps the ``problem`` apart from the ``names``, which mean nothing to a person if a monitor made them up.

    ``damage`` is the evidence, if they are refused as damaged. Only such a refusal can be overruled.
    """

    def __init__(self, names: str, *problem: str | Remedy, damage: Finding | None = None) -> None:
        super().__init__(f"{names}:", *problem)
        # A copy, as for another process, is made from the args.
        self.args = (names, *problem)
        self.problem, self.damage = Message(*problem), damage
