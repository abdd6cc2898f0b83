"""Wavelet packets of many windows at once, as one strided convolution."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_BLOCK_VALUES = 1 << 18


def packet_filters(wavelet: str, level: int) -> np.ndarray:
    """The ``(2 ** level, taps)`` filters that lead from samples straight to the last level, lowest band first.

    Filtering, halving and filtering again with ``f`` equals filtering once more with ``f`` spread to every second
    tap, then quartering. Halving a high band mirrors it, so the children of every odd band swap places.
    """
    import pywt

    pair = np.array(pywt.Wavelet(wavelet).filter_bank[:2])
    bank = [np.ones(1)]
    for depth in range(level):
        spread = np.zeros((2, (pair.shape[1] - 1) * 2**depth + 1))
        spread[:, :: 2**depth] = pair
        bank = [np.convolve(parent, f) for band, parent in enumerate(bank) for f in spread[:: -1 if band % 2 else 1]]
    return np.array(bank, dtype=np.float32)


def wavelet_packets(samples: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """Float32 coefficients shaped ``(..., bands, n // bands)``; a tail shorter than ``bands`` samples is left out.

    They equal the nodes of ``pywt.WaveletPacket(mode="periodization")`` in frequency order.
    """
    bands, taps = filters.shape
    length = samples.shape[-1] // bands
    rows = samples[..., : length * bands].reshape(-1, length * bands)
    margin = (taps - bands) // 2
    kernel = np.ascontiguousarray(filters[:, ::-1].T)
    packets = np.empty((len(rows), bands, length), np.float32)
    # The matrix product needs each sample copied once per overlapping filter, so blocks are kept to the cache's size.
    block = max(1, _BLOCK_VALUES // (length * taps))
    for start in range(0, len(rows), block):
        wrapped = np.pad(rows[start : start + block], ((0, 0), (margin, margin)), mode="wrap")
        spans = np.ascontiguousarray(sliding_window_view(wrapped, taps, axis=-1)[:, ::bands], dtype=np.float32)
        packets[start : start + block] = (spans @ kernel).swapaxes(1, 2)
    return packets.reshape(*samples.shape[:-1], bands, length)
