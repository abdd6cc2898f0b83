"""What teaching the detector and the classifier share: each new window's output when only the others were added."""

from collections.abc import Callable

import numpy as np

from judder.assessors.cross_fitting import deal
from judder.errors import InputError
from judder.methods.extending import split
from judder.scorers import Scorer
from judder.windows.splits import FOLDS, purged_folds, time_blocks, without_overlap
from judder.windows.windows import Windows

_FEWEST_WINDOWS = 8


def features_of(scorer: Scorer, windows: Windows) -> np.ndarray:
    return split(scorer)[0](windows.samples, windows)


def held_out_output(
    windows: Windows, features: np.ndarray, extend: Callable[[np.ndarray], Scorer]
) -> tuple[np.ndarray, np.ndarray]:
    """Each window's output when the others were added, and whether its recording was held out whole.

    ``extend`` gives the scorer with the windows of some row numbers added.
    """
    count = len(without_overlap(windows.spans))
    if count < _FEWEST_WINDOWS:
        raise InputError(
            f"{windows.named(most=3)}: the machine runs for only {count} windows, and {_FEWEST_WINDOWS} are needed. "
            "Give more recordings, or wait for more."
        )
    numbers = deal(windows.spans, np.zeros(len(windows), int))
    folds = purged_folds(np.where(numbers < 0, time_blocks(windows.spans, FOLDS), numbers), windows.spans)
    outputs = [split(extend(train))[1](features[test], windows.take(test)) for train, test in folds]
    output = np.full((len(features), outputs[0].shape[1]), np.nan)
    output[np.concatenate([test for _, test in folds])] = np.vstack(outputs)
    return output, numbers >= 0


def not_updatable(method: str) -> InputError:
    return InputError(
        f"Only the default methods can be updated, and this model has the {method}. "
        "Fit a new model on the old recordings and the new ones."
    )
