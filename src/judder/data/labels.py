"""Which recordings are healthy, and what the others are called."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from judder.data.channels import listing
from judder.data.recording import Recording
from judder.errors import InputError
from judder.messages import Remedy

HEALTHY = "healthy"
HEALTHY_LABELS = (HEALTHY, "normal")
"""The labels that mean healthy unless the user names another."""


class Labelled(NamedTuple):
    """``healthy`` is the label ``healthy``, whatever the data called it, or None for diagnosis alone."""

    recordings: list[Recording]
    labels: list[str]
    healthy: str | None


def label_recordings(recordings: Sequence[Recording], healthy: str | None = None) -> Labelled:
    """Loose files are healthy, as is every row of a manifest that labels none. Other unlabelled rows are left out."""
    healthy = None if healthy is None else str(healthy)
    any_label = any(recording.tags.label for recording in recordings if recording.tags.from_manifest)
    kept = [r for r in recordings if r.tags.label or not (r.tags.from_manifest and any_label)]
    if unlabelled := [r.name for r in recordings if not r.tags.label and r.tags.from_manifest and any_label]:
        logging.getLogger("judder").info("Left out, as unlabelled: %s.", listing(unlabelled, most=6))
    given = [str(recording.tags.label or HEALTHY) for recording in kept]
    # Labels that differ in case or in the order of their parts are one, spelt as it first came.
    spellings = {label_key(label): "+".join(part.strip() for part in label.split("+")) for label in reversed(given)}
    if label_key("unknown") in spellings:
        raise InputError(
            "The label 'unknown' is reserved for faults that were not learned. Rename it, or leave it empty."
        )
    names = listing(sorted(spellings.values()), most=30)
    if healthy and healthy.casefold() == "none" and label_key("none") not in spellings:
        if label_key(HEALTHY) in spellings:
            raise InputError("Some recordings are healthy or have no label.", Remedy("drop_healthy_none"))
        if len(spellings) < 2:
            raise InputError(f"Diagnosis alone needs at least two labels, but there is only {names}. Add another.")
        return Labelled(kept, [spellings[label_key(label)] for label in given], None)
    wanted = {label_key(healthy)} if healthy else set(map(label_key, HEALTHY_LABELS))
    if not wanted & spellings.keys():
        raise InputError(
            f"None of the labels is {repr(healthy) if healthy else 'healthy or normal'}: they are {names}.",
            Remedy("name_healthy_label"),
        )
    spellings |= dict.fromkeys(wanted | {label_key(HEALTHY)}, HEALTHY)
    return Labelled(kept, [spellings[label_key(label)] for label in given], HEALTHY)


def label_key(label: str) -> frozenset[str]:
    """Equal for labels that differ only in case or in the order of their parts."""
    return frozenset(part.strip().casefold() for part in label.split("+"))
