"""What a kept waveform shows: in brief on its asset's page, and in the analyst's figures beside a healthy one."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from judder.data import Recording
from judder.errors import InputError
from judder.fleet.watched import stamp
from judder.live.record import AssetRecord
from judder.live.store import Store, history, learning
from judder.live.waveforms import with_names_of
from judder.messages import Reader
from judder.model.explain import evidence_for, in_unit_of_training
from judder.physics.evidence import Evidence
from judder.prognosis.causes import line_sign
from judder.report.evidence_tables import indicators_table, lines_table
from judder.report.findings import Detail, find
from judder.report.panels import Panel, analyst_panels, envelope_panels, joint_panels, signal_panels
from judder.report.plots.plot import Plot
from judder.report.situation import cause_in
from judder.verdicts.cause import Sign
from judder.verdicts.status import Modality
from judder.web.wording import when
from judder.wording.causes import cause_steps
from judder.wording.opinion import opinion


@dataclass(frozen=True)
class _Healthy:
    """Healthy samples of the same asset."""

    recording: Recording
    evidence: Evidence

    @property
    def for_envelope(self) -> tuple[str, Evidence]:
        """With the name that a caption gives it."""
        return f"that of {_began(self.recording)}", self.evidence


def version_of(store: Store, event: int) -> Hashable:
    """It changes when the waveform would be read differently, as with a corrected machine file or a worse excerpt."""
    if not (origin := history.waveform_origin(store, event)):
        return None
    state = store.asset_state(origin[0]) or AssetRecord()
    file = state.machine_file or origin[1]
    worst = tuple(part.evidence and part.evidence.worst_index for part in state.parts)
    rpms = state.part(Modality.WAVEFORM).healthy_rpms
    return event, worst, file, file and stamp(Path(file)), str(state.machine), tuple(rpms)


def likely_part(store: Store, event: int) -> tuple[Sign | None, bool]:
    """What the lines point to, if anything, and whether to see it in the alarm's ``worst`` excerpt.

    That is tried first. The event's own waveform has a slighter fault, but may be longer and so part closer lines.
    """
    for worst in (True, False):
        kept = history.waveform(store, event, worst=worst)
        if kept and kept.model.inputs.sensors and (part := line_sign(evidence_for(kept.recording, model=kept.model))):
            return part, worst
    return None, True


def in_brief(store: Store, kept: history.AlarmWaveform) -> dict[str, Any]:
    """The values of ``evidence.html``: a headline, the next steps, rows of figures, and caveats."""
    shown, detail = _examine(kept)
    if detail:
        healthy = _healthy(store, kept, detail.evidence)
        envelope = envelope_panels(detail.evidence, healthy.for_envelope if healthy else None)
        shown["rows"] += [list(signal_panels(detail)), list(envelope)]
    return shown


def in_full(store: Store, kept: history.AlarmWaveform, channel: str | None) -> dict[str, Any]:
    """The values of ``analysis_page.html``. Each row has the alarm's figure and then the healthy one, on one scale."""
    shown, detail = _examine(kept)
    if not detail:
        return shown | {"analysis": None}
    found, channels = detail.evidence, list(detail.evidence.indicators["channel"])
    channel = channel if channel in channels else found.channel or detail.channel
    healthy, beside = _healthy(store, kept, found), {}
    if healthy and channel in set(healthy.evidence.indicators["channel"]):
        beside = {panel.title: panel for panel in analyst_panels(healthy.recording, healthy.evidence, channel)}
    for panel in analyst_panels(detail.excerpt, found, channel, healthy.for_envelope if healthy else None):
        other = beside.get(panel.title)
        # The envelope spectrum has the healthy one drawn over it.
        if other and panel.title != "Envelope spectrum":
            _share_scale(panel.figure, other.figure)
            shown["rows"].append([panel, Panel(other.figure, f"{other.title}, healthy")])
        else:
            shown["rows"].append([panel])
    analysis = {"channel": channel, "channels": channels, "facts": opinion(found, Reader.PAGE).facts}
    tables = {"lines": lines_table(found), "indicators": indicators_table(found)}
    reference = healthy and {
        "when": _began(healthy.recording),
        "rpm": healthy.evidence.rpm,
        "table": indicators_table(healthy.evidence),
    }
    return shown | {"analysis": analysis | tables | {"healthy": reference}}


def _examine(kept: history.AlarmWaveform) -> tuple[dict[str, Any], Detail | None]:
    """What both views share, and the vibration's detail unless a robot's joint is at fault."""
    recording = with_names_of(kept.model.inputs, kept.recording)
    findings = find(kept.model, [recording], kept.model.score(recording), Reader.PAGE)
    shown: dict[str, Any] = {"when": _began(kept.recording), "steps": [], "rows": [], "caveats": []}
    reason, detail = findings.ranked["reason"].iloc[0], findings.details.get(0)
    if (joint := findings.joints.get(0)) and (joint.at_fault or not detail):
        return shown | {"headline": f"The {reason}" if joint.at_fault else "", "rows": joint_panels(joint)}, None
    if findings.channels:
        return shown | {"headline": reason or "The readings are drawn under the trend"}, None
    if not detail:
        problem = findings.problems.get(0) or reason
        return shown | {"headline": "It could not be examined", "caveats": [problem]}, None
    cause = cause_in(findings, findings.ranked)
    caveats = [caveat.worded(Reader.PAGE) for caveat in detail.evidence.doubts]
    headline = cause.worded(Reader.PAGE) or "No part's line stands out"
    return shown | {"headline": headline, "steps": cause_steps(cause), "caveats": caveats}, detail


def _began(recording: Recording) -> str:
    return when(recording.time.timestamp() if recording.time else None, seconds=True)


def _healthy(store: Store, kept: history.AlarmWaveform, found: Evidence) -> _Healthy | None:
    """The asset's healthy excerpt that is nearest in speed, if the alarm's model can read it."""
    excerpts = learning.excerpts(store, kept.recording.tags.asset or "", learning.HEALTHY)
    rpm = kept.recording.tags.rpm or found.rpm or 0
    for excerpt in sorted(excerpts, key=lambda one: abs((one.tags.rpm or 0) - rpm)):
        excerpt.tags = replace(excerpt.tags, machine=kept.recording.tags.machine)
        with suppress(InputError):
            named = with_names_of(kept.model.inputs, excerpt)
            selected = in_unit_of_training(kept.model.inputs.select(named), kept.model)
            return _Healthy(selected, evidence_for(named, model=kept.model))
    return None


def _share_scale(*pair: Plot) -> None:
    """The same heights or colours in both, so that they can be compared by eye."""
    traces = [plot.data[0] for plot in pair]
    if traces[0]["type"] == "heatmap":
        top = max(traces, key=lambda trace: trace["zmax"])
        for trace in traces:
            trace.update(zmin=top["zmin"], zmax=top["zmax"])
        return
    heights = np.concatenate([plot.layout["yaxis"].get("range", plot.data[0]["y"]) for plot in pair])
    for plot in pair:
        plot.axis("yaxis", range=[np.nanmin(heights), np.nanmax(heights)])
