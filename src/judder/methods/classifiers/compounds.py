"""Compound faults as sums of their parts, so that a combination never recorded can be named."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

_MOST_UNSEEN = 32


class Compounds(NamedTuple):
    """Labels not in training, and for each the weights by which the labels that are add up to it."""

    unseen: list[str]
    mixes: np.ndarray


def find_compounds(labels: Sequence[object]) -> Compounds:
    """Single parts and pairs that follow from the labels, if any label is a compound such as ``planet+pin``.

    A label's features are taken to be the healthy ones plus an effect for each part.
    """
    names = [str(label).split("+") for label in labels]
    sets = [set(name) - {"healthy"} for name in names]
    if all(len(parts) < 2 for parts in sets):
        return Compounds([], np.empty((0, len(labels))))
    # Parts keep the place they have in the user's compounds: planet+pin suggests cycloid+pin, not pin+cycloid.
    place = {part: max(name.index(part) for name in names if part in name) for parts in sets for part in parts}
    parts = sorted(place, key=lambda part: (place[part], part))
    seen = np.array([[1.0, *(part in one for part in parts)] for one in sets])
    candidates = [pick for size in (1, 2) for pick in combinations(parts, size) if set(pick) not in sets]
    wanted = np.array([[1.0, *(part in pick for part in parts)] for pick in candidates]).reshape(-1, seen.shape[1])
    mixes = wanted @ np.linalg.pinv(seen)
    follows = np.flatnonzero(np.abs(mixes @ seen - wanted).max(axis=1) < 1e-6)[:_MOST_UNSEEN]
    return Compounds(["+".join(candidates[row]) for row in follows], mixes[follows])
