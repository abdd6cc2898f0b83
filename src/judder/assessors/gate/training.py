"""Which of the windows given to ``fit`` are learned."""

from collections.abc import Sequence

import numpy as np

from judder.assessors.gate.majority import unlike_the_rest
from judder.assessors.gate.outliers import tell_left_out
from judder.assessors.screen.assessor import Screen
from judder.assessors.teaching import Sample
from judder.data import Recording
from judder.data.channels import listing
from judder.data.identity import short_names
from judder.data.labels import HEALTHY
from judder.errors import InputError
from judder.messages import Remedy
from judder.windows.windows import Windows
from judder.workers.threads import one_blas_thread


def sifted(
    windows: Windows, recordings: Sequence[Recording] = (), keep: Sequence[str] = (), *, detects: bool
) -> Sample:
    """Leave out standstill and bad signal and, for a model that ``detects``, what is unlike the other healthy data.

    ``recordings`` are those that the windows were cut from, if they are at hand.
    """
    running = Screen.learn(windows).running(windows)
    if lost := set(windows.labels) - set(running.labels):
        raise InputError(
            f"Every window labelled {listing(sorted(lost))} is standstill or bad signal.", Remedy("inspect_recordings")
        )
    if not detects:
        return Sample(windows, running, {})
    is_healthy = running.labels == HEALTHY
    healthy, learned = running.where(is_healthy), np.ones(len(running), bool)
    with one_blas_thread():
        outliers, transient = unlike_the_rest(healthy, keep)
    tell_left_out(healthy, outliers, transient, Remedy("keep_outlier"))
    learned[is_healthy] = ~(outliers | transient)
    assert healthy.owners is not None
    left_out = dict(zip(healthy.owners[outliers].tolist(), healthy.names[outliers], strict=True))
    if left_out and recordings:
        names = short_names(recordings)
        left_out = {number: names[number] for number in left_out}
    return Sample(windows, running.where(learned), left_out)
