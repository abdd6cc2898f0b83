"""From a plant's recordings to its judged points."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from judder.assessors.limits import check_rate
from judder.data import Recording
from judder.data.asset_paths import machine_of, point_of
from judder.data.channels import listing
from judder.data.discovery.names import time_in_path
from judder.errors import InputError
from judder.fleet.assets import machine_for
from judder.fleet.route.baselines import History, is_damaged, is_sound, judged_visits
from judder.fleet.route.looks import first_look
from judder.fleet.route.places import point_names
from judder.machines import Machine
from judder.prognosis.visited_point import Measurement, VisitedPoint
from judder.times import with_zone
from judder.workers import Workers

_MOST_SISTERS = 8


def judged_points(recordings: Sequence[Recording], false_alarm_rate: float, workers: Workers) -> list[VisitedPoint]:
    """Each asset among the recordings is a point. A machine's points share the ``false_alarm_rate``."""
    check_rate(false_alarm_rate)
    dated = _by_point(recordings)
    machines = {asset: machine_for(next(reversed(own))) for asset, own in dated.items()}
    looks = dict(zip(dated, workers.map(_first_looks, list(dated.values()), "Looking", together=4), strict=True))
    sisters, counts, histories = _sisters(looks, machines), Counter(map(machine_of, looks)), []
    damaged_days: dict[str, set[date]] = defaultdict(set)
    for asset, own in looks.items():
        damaged_days[machine_of(asset)] |= {one.day for one in own if is_damaged(one)}
    for asset, machine in machines.items():
        since, rate = machine.baseline_from if machine else None, false_alarm_rate / counts[machine_of(asset)]
        histories.append(History(looks[asset], since, rate, sisters[asset], damaged_days[machine_of(asset)]))
    today = max(look.day for own in looks.values() for look in own)
    judged = workers.map(judged_visits, histories, "Judging", together=4)
    return [
        VisitedPoint(asset, visits, history.baseline_from or date.min, today)
        for asset, history, visits in zip(looks, histories, judged, strict=True)
    ]


def _by_point(recordings: Sequence[Recording]) -> dict[str, dict[Recording, datetime]]:
    """Each point's recordings in order, with their times. None is left out, as it might be the one in danger."""
    if unnamed := [recording.name for recording in recordings if not recording.tags.asset]:
        raise InputError(
            f"No machine is named for {listing(unnamed, most=3)}. Give the folder that holds MACHINE/POINT/file, or "
            "add an asset column to a manifest."
        )
    times = {recording: _named_time(recording) or _time_of(recording) for recording in recordings}
    dated = {recording: with_zone(time) for recording, time in times.items() if time}
    if undated := [f"{one.tags.asset}/{Path(one.name).name}" for one in recordings if one not in dated]:
        raise InputError(
            f"No date is known for {listing(undated, most=3)}. Put one such as 2026-03-04 in the name of the file or "
            "of a folder, or add a time column to a manifest."
        )
    points: dict[str, dict[Recording, datetime]] = {}
    names, spelt = point_names(dated), dict[str, str]()
    for recording in sorted(dated, key=dated.__getitem__):
        asset = spelt.setdefault(names[recording].casefold(), names[recording])
        points.setdefault(asset, {})[recording] = dated[recording]
    return points


def _time_of(recording: Recording) -> datetime | None:
    with suppress(InputError):
        return recording.time
    return None


def _named_time(recording: Recording) -> datetime | None:
    """As far as it is known without opening the file. One that cannot be read has its place by this."""
    return recording.tags.time or (time_in_path(recording.path) if recording.path else None)


def _first_looks(dated: Mapping[Recording, datetime]) -> list[Measurement]:
    """In order of time. That in a file overrules that in its name."""
    looks = (first_look(recording, with_zone(_time_of(recording) or time)) for recording, time in dated.items())
    return sorted(looks, key=lambda look: look.time)


def _sisters(
    looks: Mapping[str, Sequence[Measurement]], machines: Mapping[str, Machine | None]
) -> dict[str, list[Measurement]]:
    """Sisters have the same components and speed. Of many, those that were visited first stand for the rest."""
    families: dict[object, list[str]] = {}
    for asset, machine in machines.items():
        kind = machine.model_dump_json(include={"components", "rpm"}) if machine and machine.components else asset
        families.setdefault((kind, point_of(asset).casefold()), []).append(asset)
    found = {}
    for family in families.values():
        firsts = {asset: next(filter(is_sound, looks[asset]), None) for asset in family}
        for asset in family:
            sisters = [look for other, look in firsts.items() if look and other != asset]
            if not point_of(asset):
                # Folders that share a machine file may be the points of one machine.
                file = looks[asset][-1].recording.tags.machine
                sisters = [look for look in sisters if look.recording.tags.machine != file]
            found[asset] = sisters[:_MOST_SISTERS]
    return found
