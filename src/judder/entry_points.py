"""What other installed packages add to Judder. They are looked up only for a name that Judder does not have itself."""

from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING, Any

from judder.errors import InputError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


class Group(StrEnum):
    """The groups of entry points."""

    DETECTORS = "judder.detectors"
    CLASSIFIERS = "judder.classifiers"
    STEPS = "judder.steps"
    READERS = "judder.readers"
    COMPONENTS = "judder.components"
    SOURCES = "judder.sources"


@cache
def installed(group: Group) -> "dict[str, EntryPoint]":
    """By name. Nothing of them is imported."""
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=group.value)}


def package_of(entry: "EntryPoint") -> str:
    return entry.dist.name if entry.dist else entry.module


def load(group: Group, name: str) -> Any:
    """Import what is installed under this name; a KeyError if nothing is."""
    entry = installed(group)[name]
    try:
        return entry.load()
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"The package {package_of(entry)} offers {name!r}, but that cannot be loaded ({error}). Install it again."
        ) from error


def name_of(group: Group, kind: type) -> str | None:
    """The name under which this class is installed, if it is."""
    # A package may offer a class from another module than the one that defines it, but not from another package.
    top = kind.__module__.partition(".")[0]
    own = (name for name, entry in installed(group).items() if entry.module.partition(".")[0] == top)
    return next((name for name in own if load(group, name) is kind), None)
