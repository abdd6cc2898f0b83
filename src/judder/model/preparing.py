"""Checking the recordings that a model is to be fitted on, and settling what it reads of them."""

import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from judder.data import Recording
from judder.data.channels import listing
from judder.data.labels import Labelled
from judder.data.notices import tell_notices
from judder.data.readings.log import require_waveform
from judder.data.units import kind_in_name
from judder.errors import InputError
from judder.messages import Message, Remedy
from judder.methods.base import Method
from judder.progress import track
from judder.verdicts.verdict import CONDITIONS
from judder.windows.inputs import Inputs, choose_inputs
from judder.windows.joints import HISTORY_S, UPDATE_S
from judder.windows.length import SHORTEST, choose_window
from judder.windows.sampling import collect
from judder.windows.windows import Windows

_MOST_PROBLEMS = 5
_FEWEST_JOINTS = 3
_JOINT_HZ = 1.5
_SLOWEST_LOG_HZ, _FASTEST_LOG_HZ = 50.0, 2000.0
"""The rates at which controllers log. At far lower ones, even noise moves as slowly as a joint."""
_log = logging.getLogger("judder")


def joints_alone(labelled: Labelled, window: int | None, roles: Mapping[str, str] | None) -> Inputs | None:
    """The inputs, if the recordings are a controller's logs with no sensor in them."""
    recordings = labelled.recordings
    try:
        first = choose_inputs(recordings[:1], SHORTEST, roles, joints_suffice=True)
    except InputError:
        # settle_inputs says why, for all the recordings at once.
        return None
    if first.sensors:
        return None
    _check_all(recordings, window)
    inputs = choose_inputs(recordings, SHORTEST, roles, joints_suffice=True)
    if ignored := [channel.name for channel in inputs.channels if channel.role == "ignore"]:
        _log.info("Not used: %s.", listing(ignored, most=6))
    return None if inputs.sensors else replace(inputs, window=window or round(UPDATE_S * inputs.sample_rate))


def prepare(
    labelled: Labelled,
    methods: Sequence[Method],
    window: int | None = None,
    roles: Mapping[str, str] | None = None,
    **sampling: Any,
) -> Windows:
    """Sample windows for these methods. ``sampling`` goes to ``collect``."""
    inputs = settle_inputs(labelled, methods, window, roles)
    wanted = max(method.wanted_windows for method in methods)
    overlap = max(method.most_overlap for method in methods)
    return collect(labelled.recordings, labelled.labels, inputs, wanted=wanted, most_overlap=overlap, **sampling)


def settle_inputs(
    labelled: Labelled, methods: Sequence[Method], window: int | None, roles: Mapping[str, str] | None
) -> Inputs:
    """Check every recording, and settle the channels, the rate and the window."""
    recordings, labels, _ = labelled
    require_waveform(recordings[0])
    _check_all(recordings, window)
    _log.info("Recordings: %s.", ", ".join(f"{label} {count}" for label, count in sorted(Counter(labels).items())))
    why = "as given"
    if window is None:
        published = [method.window for method in methods]
        window, why = choose_window(recordings, labels, next(filter(None, published), None))
    inputs = choose_inputs(recordings, int(window), roles)
    if not roles:
        _refuse_unknown_joints(recordings[0], inputs)
    _tell_unstated(recordings)
    _log.info("Channels: %s.", listing([f"{c.name} ({c.role or c.kind})" for c in inputs.channels]))
    if inputs.filtered:
        _log.info("Sample rates differ, so all are brought to %g Hz and to the band they share.", inputs.sample_rate)
    _log.info("Window: %d samples (%.3g s at %g Hz), %s.", window, inputs.window_s, inputs.sample_rate, why)
    return inputs


def _refuse_unknown_joints(recording: Recording, inputs: Inputs) -> None:
    """Columns are taken for vibration when nothing is known of them, but several that move slowly are joint angles."""
    unknown = [
        n
        for n, one in enumerate(inputs.sensors)
        if one.kind == "vibration" and not (one.unit or kind_in_name(one.name))
    ]
    may_be_log = inputs.named and _SLOWEST_LOG_HZ <= inputs.sample_rate <= _FASTEST_LOG_HZ
    if not may_be_log or len(unknown) < _FEWEST_JOINTS or len(inputs.sensors) < 2 * _FEWEST_JOINTS:
        return
    start = recording.part(recording.start_s, recording.start_s + HISTORY_S)
    samples = next(iter(start.blocks())).samples[inputs.wire(recording).rows[unknown]].astype(float)
    # A signal's slope is its size times its RMS frequency, in rad/s.
    slow = np.diff(samples).std(axis=1) * recording.require_rate() < math.tau * _JOINT_HZ * samples.std(axis=1)
    if slow.sum() >= _FEWEST_JOINTS:
        names = [inputs.sensors[n].name for n in np.compress(slow, unknown)]
        raise InputError(
            f"{recording.name} looks like a robot's log with names that are not known, as {listing(names, most=3)} "
            "move too slowly for vibration. Each joint needs its position, and its current or torque.",
            Remedy("name_all_joints"),
            "If they are sensors, state their unit.",
        )


def _tell_unstated(recordings: Sequence[Recording]) -> None:
    for condition in CONDITIONS:
        names = [recording.name for recording in recordings if getattr(recording.tags, condition) is None]
        if 0 < len(names) < len(recordings):
            _log.warning("No %s is given for %s, though it is for the others.", condition, listing(names, most=3))


def _check_all(recordings: Sequence[Recording], window: int | None) -> None:
    """Open every file before any training, and report all that cannot be read at once."""
    if window is not None and (not isinstance(window, int | np.integer) or window < SHORTEST):
        raise InputError(f"The window must be a whole number of at least {SHORTEST} samples; got {window}.")
    problems = []
    for recording in track(recordings, "Checking"):
        try:
            _ = recording.duration_s
        except InputError as error:
            problems.append(error.message)
    if problems:
        lines = problems[:_MOST_PROBLEMS]
        if len(problems) > _MOST_PROBLEMS:
            lines.append(Message(f"{len(problems) - _MOST_PROBLEMS} more cannot be read."))
        raise InputError(lines[0], *(Message("\n", line) for line in lines[1:]))
    tell_notices((one.name, one.notice_messages) for one in recordings)
