"""Cutting samples into windows."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def sliding_windows(samples: np.ndarray, *, length: int, stride: int) -> np.ndarray:
    """View ``(channels, n)`` samples as ``(windows, channels, length)``, without copying.

    There are ``1 + (n - length) // stride`` windows; a shorter tail is left out.
    """
    if samples.shape[-1] < length:
        return np.empty((0, len(samples), length), samples.dtype)
    return sliding_window_view(samples, length, axis=-1)[:, ::stride].swapaxes(0, 1)
