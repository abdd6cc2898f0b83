"""WAV, FLAC and their kin, through libsndfile. Integers are scaled so that full scale is 1."""

from collections.abc import Iterator
from pathlib import Path

import soundfile

from judder.data.readers.base import Table, Values, spans
from judder.errors import InputError


def read_tables(path: Path) -> list[Table]:
    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"it cannot be opened as sound ({error.error_string.rstrip('.')}). "
            "Save it as WAV, or as FLAC of at most 24 bits."
        ) from error

    def read(start: int, stop: int) -> Iterator[Values]:
        with soundfile.SoundFile(path) as file:
            file.seek(start)
            for rows in spans(start, min(stop, info.frames), info.channels):
                block = file.read(rows.stop - rows.start, dtype="float32", always_2d=True)
                if not len(block):
                    return
                yield block.T

    return [
        Table(
            [""] * info.channels,
            [None] * info.channels,
            read,
            n_rows=info.frames,
            sample_rate=float(info.samplerate),
            only_signals=True,
            complete=info.subtype.startswith("PCM"),
        )
    ]
