"""Which source reads which address."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from judder import entry_points
from judder.data import find_recordings
from judder.entry_points import Group
from judder.errors import InputError
from judder.live.sources import mqtt
from judder.live.sources.folder import Folder
from judder.live.sources.opcua import reading as opcua
from judder.live.sources.replay import replay
from judder.live.sources.source import Opener, SourceOptions
from judder.live.sources.stdin import read_stdin


class Kind(NamedTuple):
    """``probe`` tries the source without taking anything from it. It says what it found, or raises OSError."""

    open: Opener
    probe: Callable[[SourceOptions], str]


def _probe_recordings(options: SourceOptions) -> str:
    recordings = find_recordings(options.address, options.read)
    return f"{len(recordings)} to replay, the first at {recordings[0].require_rate():g} Hz"


_MQTT = Kind(mqtt.subscribe, mqtt.probe)
SCHEMES = {"mqtt": _MQTT, "mqtts": _MQTT, "opc.tcp": Kind(opcua.subscribe, opcua.probe)}
STDIN = Kind(read_stdin, lambda _: "standard input")
FOLDER = Kind(lambda *given: Folder(*given).watch(), lambda o: f"a folder of {len(os.listdir(o.address))} entries")  # noqa: PTH208
REPLAY = Kind(replay, _probe_recordings)


def kind_of(options: SourceOptions) -> Kind:
    """The source for a URL, for ``-``, for a folder, or else for recordings to replay."""
    scheme, is_url, _ = options.address.partition("://")
    if not is_url:
        if options.nodes:
            raise InputError("Nodes are read from an opc.tcp:// address only. Leave them out.")
        if options.fields:
            raise InputError("Fields are read from the messages of an mqtt:// address only. Leave them out.")
        return STDIN if options.address == "-" else FOLDER if Path(options.address).is_dir() else REPLAY
    scheme = scheme.strip().lower()
    if scheme in SCHEMES:
        return SCHEMES[scheme]
    added = entry_points.installed(Group.SOURCES)
    if scheme in added:
        return entry_points.load(Group.SOURCES, scheme)
    # The address is not quoted, as it may hold a password.
    known = ", ".join(f"{name}://" for name in [*SCHEMES, *added])
    raise InputError(f"The source's URL scheme is unknown. Use one of {known}.")
