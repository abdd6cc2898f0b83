"""The plug-ins that a model file needs. The file names them, and only the installed packages say what to import."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from judder import entry_points
from judder.data.channels import listing
from judder.entry_points import Group
from judder.errors import InputError
from judder.model.parts import is_own

Needed = dict[str, dict[str, str]]
"""For each group of entry points, the package of each name that the model uses."""


def packages_for(parts: Iterable[str], machine: Mapping[str, Any] | None) -> Needed:
    """Of a model with parts of these names, and this machine."""
    used = {Group.STEPS: [name for name in parts if not is_own(name)]}
    if machine:
        from judder.machines.machine import COMPONENTS

        used[Group.COMPONENTS] = [one["type"] for one in machine["components"] if one["type"] not in COMPONENTS]
    needed: Needed = {}
    for group, names in used.items():
        for name in sorted(names):
            if entry := entry_points.installed(group).get(name):
                needed.setdefault(group.value, {})[name] = entry_points.package_of(entry)
    return needed


def check_installed(needed: Needed, path: str | os.PathLike[str]) -> None:
    """Another package's step of the same name would compute something else, so it does not count."""
    missing = set()
    for group, packages in needed.items():
        for name, package in packages.items():
            entry = entry_points.installed(Group(group)).get(name)
            if entry is None or entry_points.package_of(entry) != package:
                missing.add(package)
    if missing:
        raise InputError(
            f"{path} needs a plug-in that is not installed: {listing(sorted(missing))}. If you trust the file, install "
            "the package that it was fitted with."
        )
