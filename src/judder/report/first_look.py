"""The report of ``explain``: an opinion on each recording with the spectra behind it, for which no model is needed."""

from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from judder.data import Recording
from judder.machines.zones import ZONES
from judder.messages import Reader, Remedy
from judder.physics.evidence import Evidence
from judder.report.evidence_tables import filled, indicators_table, lines_table
from judder.report.findings import without_paths
from judder.report.page import render, write_html
from judder.report.panels import analyst_panels
from judder.report.summary import Summary
from judder.verdicts.status import Status
from judder.wording.faults import fault_name, remedy
from judder.wording.quantities import counted, local, number

_MOST_SHOWN, _MOST_ROWS = 4, 50
_SPEED_SOURCES = {
    "channel": "as a motion channel measures it",
    "signal": "as the signal shows",
    "line": "by the stated speed and the fault's line",
    "stated": "as stated, which the signal does not confirm",
}


def opinion(evidence: Evidence, reader: Reader) -> Summary:
    """What one recording's evidence means, and what to do next."""
    found, zone = evidence.lines[evidence.lines["suspect"] != ""], evidence.zone
    facts = [f"{_finding(line.confidence, line.suspect)}. {line.evidence}" for line in found.itertuples()]
    steps = [remedy(line.suspect, line.component) for line in found.itertuples()]
    if pd.notna(velocity := evidence.worst["velocity_rms_mm_s"]):
        channel = evidence.indicators["channel"][evidence.indicators["velocity_rms_mm_s"].idxmax()]
        meaning = f"That is zone {zone}: {ZONES[zone]}." if zone else Remedy("class_for_zone").worded(reader)
        facts.append(f"The velocity is {number(velocity)} mm/s RMS on {channel}. {meaning}")
    if evidence.rpm:
        facts.append(f"The shaft turns at {evidence.rpm:,.0f} rpm, {_SPEED_SOURCES[evidence.speed_from]}.")
    if zone in ("C", "D"):
        steps.insert(0, "Stop or unload the machine as soon as you can." if zone == "D" else "Plan a repair.")
    is_placed = evidence.speed_from not in ("", "stated")
    is_clear = is_placed and found.empty and not evidence.unnamed_hz
    if len(found):
        headline = _finding(found["confidence"].iloc[0], evidence.suspect)
    elif evidence.unnamed_hz:
        headline = f"Impacts at {number(evidence.unnamed_hz)} Hz, from an unknown part"
        steps.append("Check the speed and the machine file, and explain the recording again.")
    elif zone in ("C", "D"):
        headline = "Too much vibration, with no clear cause"
    else:
        headline = "No fault shows" if is_clear else "Too little is known to name a fault"
    steps.append(Remedy("record_for_baseline").worded(reader))
    if zone in ("C", "D") or "likely" in set(found["confidence"]):
        tone = Status.ANOMALOUS
    else:
        tone = Status.HEALTHY if is_clear else Status.UNFAMILIAR
    return Summary(tone, f"{headline}, in zone {zone}" if zone in ("C", "D") else headline, facts, steps)


def write_first_look(
    recordings: Sequence[Recording], table: pd.DataFrame, gather: Callable[[int], Evidence], path: Path
) -> str:
    """Write the page, and return the headline of the recording that matters most.

    ``table`` is that of ``explain``, and ``gather`` gives the evidence for one of its rows.
    """
    table = table.reindex(columns=["suspect", "confidence", "zone", "velocity_rms_mm_s", "kurtosis", "error"])
    table = table.assign(
        **{name: table[name].astype("string").fillna("") for name in ("suspect", "confidence", "zone")}
    )
    keys = table.assign(read=table["error"] == "", severe=table["zone"] == "D", likely=table["confidence"] == "likely")
    keys["named"] = table["suspect"] != ""
    ranked = keys.sort_values(
        ["read", "severe", "likely", "named", "zone", "velocity_rms_mm_s", "kurtosis"], ascending=False
    )
    # The worst recording of each fault comes before the second worst of any.
    shown = ranked[ranked["read"]].sort_index(key=lambda rows: ranked["suspect"].duplicated()[rows], kind="stable")
    details = [_detail(recordings[row], gather(row)) for row in shown.index[:_MOST_SHOWN]]
    page = render(
        "first_look.html",
        title="First look",
        origin=f"Made on {local(datetime.now())}, without a model.",
        simulated=any(recording.simulated for recording in recordings),
        count=counted(len(recordings), "recording"),
        overview=_overview(recordings, ranked.head(_MOST_ROWS)) if len(recordings) > 1 or not details else None,
        unlisted=max(len(recordings) - _MOST_ROWS, 0),
        to_list_all=Remedy("list_every_opinion").worded(Reader.COMMAND_LINE),
        details=details,
    )
    write_html(path, page)
    return details[0]["summary"].headline if details else "Nothing could be read"


def _finding(confidence: str, suspect: str) -> str:
    return f"{confidence.capitalize()} {fault_name(suspect)}"


def _overview(recordings: Sequence[Recording], ranked: pd.DataFrame) -> pd.DataFrame:
    return filled(
        [
            {
                "Recording": recordings[row.Index].name,
                "Finding": _finding(row.confidence, row.suspect) if row.suspect else "none" if row.read else "",
                "Zone": row.zone,
                "Velocity (mm/s)": number(row.velocity_rms_mm_s),
                "Kurtosis": number(row.kurtosis),
                "Reason": without_paths(row.error, recordings[row.Index]),
            }
            for row in ranked.itertuples()
        ]
    )


def _detail(recording: Recording, evidence: Evidence) -> dict[str, Any]:
    caveats = [caveat.worded(Reader.COMMAND_LINE) for caveat in evidence.doubts]
    shown = {"name": recording.name, "summary": opinion(evidence, Reader.COMMAND_LINE), "caveats": caveats}
    tables = {"lines": lines_table(evidence), "indicators": indicators_table(evidence)}
    channel = evidence.lines["channel"].iloc[0] if evidence.suspect else evidence.channel
    return shown | tables | {"panels": list(analyst_panels(recording, evidence, channel))}
