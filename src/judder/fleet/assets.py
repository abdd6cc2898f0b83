"""Which asset a recording is of, and which file in a folder of models is that asset's."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from judder.data import Data, ReadOptions, Recording, find_recordings
from judder.data.arms import find_arms
from judder.data.channels import printable
from judder.data.discovery.finding import is_healthy, items_in
from judder.data.discovery.names import all_dated, is_dated
from judder.data.readers import is_bag_folder
from judder.errors import InputError
from judder.messages import Remedy

SUFFIX = ".judder"
# Characters that some file system reserves, Windows device names, and a % that would read as an escape.
_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f/\\:*?"<>|]|^\.|%(?=[0-9a-f]{2})|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).',
    re.ASCII | re.IGNORECASE,
)
_MOST_NAME_BYTES = 200
ANY_ASSET = ""
"""The key of a model that serves every asset. No model file has this name."""
T = TypeVar("T")


class AssetMap(dict[str, T]):
    """Models, or their files, by asset. Fitting, scoring and monitoring all look an asset up here."""

    def find(self, asset: str) -> T | None:
        """The asset's own entry, whatever the case of its name; else the one for any asset; else None."""
        return self.get(known_as(asset, self) or ANY_ASSET)

    @property
    def only_asset(self) -> str:
        """The asset to assume for samples that name none: empty, unless there is exactly one."""
        return next(iter(self)) if len(self) == 1 else ""


def model_name(asset: str) -> str:
    """``ASSET.judder``, escaped as in a URL so that it stays in its folder: ``line%2F3.judder`` for ``line/3``."""
    stem = _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", asset)
    if len(os.fsencode(stem)) > _MOST_NAME_BYTES:
        raise InputError("The asset's name is too long for a file. Give it a shorter one.")
    return stem + SUFFIX


def model_files(folder: Path) -> AssetMap[Path]:
    """The file of each asset that has one."""
    return AssetMap((unquote(path.stem), path) for path in sorted(folder.glob(f"[!.]*{SUFFIX}")))


def no_models(folder: object) -> InputError:
    return InputError(f"{folder} holds no models.", Remedy("make_models", suffix=SUFFIX))


def known_as(asset: str, known: Collection[str]) -> str | None:
    """The asset as it is spelt among those ``known``. As in a manifest, case does not matter.

    A name may come from the network, so it is only ever looked up among the files found, and never made a path.
    """
    if asset in known:
        return asset
    folded = asset.casefold()
    # A copy, as the monitor may add a model while a source's thread looks.
    return next((name for name in tuple(known) if name.casefold() == folded), None)


def asset_folders(path: Path, folder: Path) -> list[Path]:
    """The subfolders on the way from ``folder`` to a file that are not dates. The first names its asset."""
    return [sub for sub in _subfolders(path, folder) if not is_dated(sub)]


def _subfolders(path: Path, folder: Path) -> list[Path]:
    return [parent for parent in reversed(path.parents) if folder in parent.parents and not is_bag_folder(parent)]


def find_with_assets(data: Data, options: ReadOptions, known: Collection[str] = ()) -> list[Recording]:
    """As ``find_recordings``, but a folder is read as ``ASSET/file`` or ``ASSET/LABEL/file``.

    A file that is left with no asset takes that of the folder it lies in, if that is among those ``known``.
    """
    items = items_in(data)
    recordings = find_recordings(items, options)
    named = (Path(item).expanduser().absolute() for item in items if isinstance(item, str | os.PathLike))
    folders = {path for path in named if path.is_dir()}
    placed = [
        (recording, path, folder)
        for recording in recordings
        if (path := recording.path) and (folder := next((f for f in path.parents if f in folders), None))
    ]
    tops = {sub for _, path, folder in placed for sub in asset_folders(path, folder)[:1]}
    # The siblings of a folder called healthy are fault labels. Read as assets, they would be learned as healthy.
    if any(map(is_healthy, tops | (folders if len(folders) > 1 else set()))):
        placed = []
    by_time = cache(lambda parent: all_dated(list(parent.iterdir())))
    for recording, path, folder in placed:
        tags = recording.tags
        if not tags.from_manifest and (own := next(iter(asset_folders(path, folder)), None)):
            labels = (sub.name for sub in _subfolders(path, own) if tags.label and not by_time(sub.parent))
            recording.tags = replace(tags, asset=printable(own.name), label=next(labels, None))
    for recording in recordings if known else ():
        if recording.path and not recording.tags.asset:
            own = next(parent for parent in recording.path.parents if not (is_dated(parent) or is_bag_folder(parent)))
            recording.tags = replace(recording.tags, asset=known_as(own.name, known))
    return [arm for recording in recordings for arm in _each_arm(recording, known)]


def _each_arm(recording: Recording, known: Collection[str]) -> list[Recording]:
    """A log of several arms that names no asset is a recording of each."""
    arms = {}
    if not (recording.tags.asset or recording.selection or len(known) == 1):
        with suppress(InputError):
            arms = find_arms(recording.offered_channels)
    if known and not any(known_as(name, known) for name in arms):
        return [recording]
    parts = [recording.select(channels) for channels in arms.values()]
    for name, part in zip(arms, parts, strict=True):
        part.tags = replace(recording.tags, asset=name)
    return parts or [recording]
