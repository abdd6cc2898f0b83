"""Named features. What several of them share, such as an FFT, is computed once for each block of windows."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from judder.scorers.base import Joined, Pick, Scorer
from judder.signal.spectra import in_blocks
from judder.windows.windows import Windows

if TYPE_CHECKING:
    from judder.scorers.graph import Value


class Measure:
    """A step in two parts: a costly ``transform`` of the samples, and a ``reduce`` of that to features."""

    @property
    def key(self) -> Hashable:
        """Equal for measures whose transforms are the same."""
        return None

    def transform(self, x: np.ndarray) -> Any:
        return x

    def reduce(self, transformed: Any, windows: Windows) -> list[np.ndarray]:
        """Arrays with a row for each window. It leaves ``transformed`` as it is."""
        raise NotImplementedError

    def __call__(self, x: np.ndarray, windows: Windows) -> np.ndarray:
        return Features({"": (np.arange(x.shape[1]), self)})(x, windows)


@dataclass(frozen=True, eq=False)
class Features:
    """Each name has the numbers of some channels and a measure of them. The results lie side by side, in order."""

    members: Mapping[str, tuple[np.ndarray, Measure]]

    def __call__(self, x: np.ndarray, windows: Windows) -> np.ndarray:
        return _extract([self], x, windows)[0]

    def onnx(self, x: "Value") -> "Value":
        return Joined(tuple(Scorer((Pick(channels), one)) for channels, one in self.members.values())).onnx(x)


def run_together(scorers: Sequence[Scorer], windows: Windows) -> list[np.ndarray]:
    """Each scorer's output. Those that begin with Features share one pass over the samples."""
    shared = [scorer.steps[0] for scorer in scorers if isinstance(scorer.steps[0], Features)]
    features = dict(zip(shared, _extract(shared, windows.samples, windows), strict=True)) if shared else {}
    return [
        Scorer(scorer.steps[1:])(features[scorer.steps[0]], windows)
        if isinstance(scorer.steps[0], Features)
        else scorer(windows.samples, windows)
        for scorer in scorers
    ]


def _extract(sets: Sequence[Features], x: np.ndarray, windows: Windows) -> list[np.ndarray]:
    order = [[(channels.tobytes(), one.key) for channels, one in features.members.values()] for features in sets]
    sharing: dict[Hashable, list[tuple[np.ndarray, Measure]]] = {}
    for features, keys in zip(sets, order, strict=True):
        for key, member in zip(keys, features.members.values(), strict=True):
            sharing.setdefault(key, []).append(member)

    def reduced(block: np.ndarray, own: Windows, members: list[tuple[np.ndarray, Measure]]) -> list[list[np.ndarray]]:
        # One transform at a time, so that the next reuses its memory while that is in the cache.
        transformed = members[0][1].transform(np.ascontiguousarray(Pick(members[0][0])(block, own)))
        return [[part.reshape(len(block), -1) for part in one.reduce(transformed, own)] for _, one in members]

    def of_block(block: np.ndarray, rows: slice) -> list[np.ndarray]:
        own = windows if len(block) == len(x) else windows.take(rows)
        found = {key: iter(reduced(block, own, members)) for key, members in sharing.items()}
        return [np.concatenate([part for key in keys for part in next(found[key])], axis=1) for keys in order]

    return [np.concatenate(blocks) for blocks in zip(*in_blocks(of_block, x), strict=True)]
