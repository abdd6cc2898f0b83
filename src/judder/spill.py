"""Samples that were slow to get, kept in a temporary file so that they take no memory."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from typing import IO

import numpy as np

_LEAST_FREE_BYTES = 1 << 30


class Spill:
    """Blocks of so many ``channels``, as ``dtype``. The system deletes the file, even after a crash."""

    def __init__(self, channels: int, dtype: type = np.float32) -> None:
        self._dtype = np.dtype(dtype)
        self._channels, self._lengths, self._lock = channels, list[int](), threading.Lock()
        self._file: IO[bytes] | None = None

    def append(self, block: np.ndarray) -> bool:
        """False if it cannot be kept, or if the disk is nearly full."""
        try:
            if shutil.disk_usage(tempfile.gettempdir()).free < _LEAST_FREE_BYTES:
                return False
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            with np.errstate(over="ignore", invalid="ignore"):
                samples = np.ascontiguousarray(block, self._dtype)
            self._lengths.append(samples.shape[1])
            return self._file.write(samples.data) == samples.nbytes
        except OSError:
            return False

    def read(self, start: int, stop: int) -> Iterator[np.ndarray]:
        """Samples ``start`` up to ``stop``, in ``(channels, n)`` blocks."""
        first, row_bytes = 0, self._dtype.itemsize * self._channels
        for length in self._lengths:
            if self._file and first < stop and first + length > start:
                with self._lock:
                    self._file.seek(row_bytes * first)
                    block = np.frombuffer(self._file.read(row_bytes * length), self._dtype)
                yield block.reshape(self._channels, length)[:, max(start - first, 0) : stop - first]
            first += length
