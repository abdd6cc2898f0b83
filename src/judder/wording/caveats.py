"""Caveats in words."""

from judder.messages import Reader
from judder.verdicts.caveats import Caveat, Doubt

_SENTENCES = {
    Doubt.TRAINED_ON: "Used in training, so the model is bound to find it familiar.",
    Doubt.OTHER_ASSET: "The model knows only the asset {asset}, and another machine needs a model of its own.",
}


def caveat_text(caveat: Caveat, reader: Reader) -> str:
    return _SENTENCES[caveat.doubt].format(**dict(caveat.fields))
