"""Spectra of one recording. Given its ``Evidence``, they label the machine's lines and can show orders."""

import math
from typing import Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from judder.assessors.spectra import Spectra
from judder.data import Recording
from judder.errors import InputError
from judder.physics import fine_spectrum
from judder.physics.evidence import Evidence
from judder.physics.velocity import VELOCITY_BAND_HZ, velocity_gain
from judder.report.figures.frequency_axis import frequency_axis, mark_lines
from judder.report.figures.marks import channel_row, extremes, heat_map, titled
from judder.report.theme import BLUE, GREEN, RED, themed

_MOST_POINTS = 4000
_MOST_COLUMNS, _MOST_ROWS = 150, 400
# Segments hold this many turns, which parts 1X from 2X, and 2X from twice the mains frequency at 3 % slip.
_TURNS, _SEGMENT_S = 64, 2.0
_SHOWN_ORDERS = 12.5


def spectrum(
    source: Recording | Spectra,
    channel: str | None = None,
    *,
    quantity: Literal["recorded", "velocity"] = "recorded",
    evidence: Evidence | None = None,
) -> go.Figure:
    """The spectrum of one channel.

    Parameters
    ----------
    source : Recording, or the result of ``Model.compare``
        A recording gives the RMS of each line. A comparison gives the density in dB, over the healthy range.
    channel : str, optional
        By default the first.
    quantity : "recorded" or "velocity"
        A recording's own unit, or mm/s up to 1000 Hz.
    evidence : Evidence, optional
        From ``judder.evidence_for``. It gives the speed and the lines; otherwise the recording's stated rpm is used.

    Returns
    -------
    plotly.graph_objects.Figure
        Against Hz, with a switch to orders where the speed is known.
    """
    if isinstance(source, Spectra):
        return frequency_axis(_against_healthy(source, channel), evidence.rpm if evidence else None)
    if quantity not in ("recorded", "velocity"):
        raise InputError(f"quantity must be 'recorded' or 'velocity'; got {quantity!r}.")
    row, rpm = channel_row([c.name for c in source.channels], channel), _rpm(source, evidence)
    found = fine_spectrum.spectrogram(source, segment_s=60 * _TURNS / rpm if rpm else _SEGMENT_S)
    hz, rms, shown = found.frequency_hz[1:], found.rms[row, 0, 1:], source.channels[row]
    unit, top_hz = shown.unit, hz[-1]
    if quantity == "velocity":
        # Below this, integration turns a sensor's noise into a slope that dwarfs every line.
        inside = (hz >= min(VELOCITY_BAND_HZ[0], 0.4 * rpm / 60 if rpm else np.inf)) & (hz <= VELOCITY_BAND_HZ[1])
        hz, rms, unit = hz[inside], (rms * velocity_gain(unit, hz))[inside], "mm/s"
        if not np.isfinite(rms).any():
            raise InputError(f"{shown.name} gives no velocity. State its unit, such as unit='g'.")
        top_hz = min(hz[-1], max(_SHOWN_ORDERS * rpm / 60, 1.2 * hz[rms.argmax()])) if rpm else hz[-1]
    figure = _line(hz, rms, "%{y:.3~g}").update_yaxes(title=titled(shown.name, f"{unit or ''} RMS".strip()))
    mark_lines(figure, evidence, rpm, top_hz)
    return frequency_axis(figure, rpm, top_hz)


def envelope(evidence: Evidence, healthy: Evidence | None = None) -> go.Figure:
    """The envelope spectrum with the machine's lines.

    Parameters
    ----------
    evidence : Evidence
        From ``judder.evidence_for``.
    healthy : Evidence, optional
        Of a healthy recording, which is drawn in the same channel and band, and at the same orders. Without it the
        reference is the noise floor, which is all that a machine with no impacts shows between its own lines.

    Returns
    -------
    plotly.graph_objects.Figure
        A suspect's line is red, and repeated at its harmonics.
    """
    if evidence.spectrum is None or evidence.spectrum.empty:
        raise InputError("This recording has no envelope spectrum, as it moves too briefly. Record for longer.")
    hz, depth = (evidence.spectrum[name].to_numpy() for name in ("frequency_hz", "depth"))
    figure = _line(hz, depth, "%{y:.1%}").update_yaxes(title="Depth of modulation", tickformat="~%")
    name, reference = "noise floor", evidence.spectrum["floor"].to_numpy()
    if healthy and evidence.channel and evidence.channel in healthy.depths:
        name, reference = "a healthy recording", healthy.depths[evidence.channel][evidence.band]
        step_hz = healthy.step_hz * (evidence.rpm / healthy.rpm if evidence.rpm and healthy.rpm else 1)
        reference_hz, reference = (
            values[: int(hz[-1] / step_hz)] for values in (np.arange(len(reference)) * step_hz, reference)
        )
    else:
        reference_hz = hz
    kept = extremes(reference, _MOST_POINTS // 2)
    figure.update_traces(name="this recording", showlegend=True).add_scatter(
        x=reference_hz[kept].astype(np.float32),
        y=reference[kept].astype(np.float32),
        name=name,
        mode="lines",
        line={"color": GREEN, "width": 1},
        hoverinfo="skip",
    )
    figure.update_yaxes(range=[0, 1.35 * float(max(depth.max(), reference.max(initial=0)))])
    mark_lines(figure, evidence, evidence.rpm, hz[-1], impacts=True)
    return frequency_axis(figure, evidence.rpm, hz[-1])


def spectrogram(recording: Recording, channel: str | None = None, *, evidence: Evidence | None = None) -> go.Figure:
    """How one channel's spectrum changes through a recording.

    Parameters
    ----------
    recording : Recording
        Of any length.
    channel : str, optional
        By default the first.
    evidence : Evidence, optional
        It gives the speed; otherwise the recording's stated rpm is used. A tracked speed is drawn as a line.

    Returns
    -------
    plotly.graph_objects.Figure
        Frequency runs across, as in the spectra, and time upwards.
    """
    row = channel_row([c.name for c in recording.channels], channel)
    segment_s = min(2 * _MOST_ROWS / recording.require_rate(), recording.duration_s)
    found = fine_spectrum.spectrogram(recording, segment_s=segment_s, columns=_MOST_COLUMNS)
    decibels = 20 * np.log10(found.rms[row] + 1e-30).astype(np.float32)
    figure = heat_map(found.frequency_hz, found.time_s, decibels, range_db=60, height=300)
    figure.update_traces(hovertemplate="%{y:.3f} s, %{x:.3~r} Hz: %{z:.0f} dB<extra></extra>")
    figure.update_yaxes(title="Time in the file (s)", showgrid=False)
    if evidence and evidence.speed_track is not None:
        _add_speed(figure, evidence.speed_track)
    return frequency_axis(figure, _rpm(recording, evidence), found.frequency_hz[-1])


def _add_speed(figure: go.Figure, track: pd.DataFrame) -> None:
    """The tracked speed, on an axis of its own along the top."""
    track = track.iloc[:: math.ceil(len(track) / _MOST_ROWS)]
    is_known = track["rpm"].notna().any()
    speeds, unit = (track["rpm"], "rpm") if is_known else (100 * track["relative"], "% of its mean")
    figure.add_scatter(
        x=speeds.to_numpy(np.float32),
        y=track["time_s"].to_numpy(),
        xaxis="x3",
        mode="lines",
        line={"color": RED, "width": 2},
        showlegend=False,
        hovertemplate=f"%{{y:.2f}} s: %{{x:.0f}} {unit}<extra></extra>",
    )
    axis = {"title": {"text": f"Tracked speed ({unit})", "font_color": RED}, "range": [0, 1.1 * speeds.max()]}
    figure.update_layout(
        xaxis3=axis | {"overlaying": "x", "side": "top", "showgrid": False, "tickmode": "auto"}, margin_t=56
    )


def _rpm(recording: Recording, evidence: Evidence | None) -> float | None:
    return evidence.rpm if evidence else abs(recording.tags.rpm or 0) or None


def _line(hz: np.ndarray, values: np.ndarray, hover: str) -> go.Figure:
    # The low end has the shaft's harmonics, so it keeps every bin.
    kept = np.union1d(np.arange(min(len(hz), _MOST_POINTS // 2)), extremes(values, _MOST_POINTS))
    figure = themed(height=340).add_scatter(
        x=hz[kept].astype(np.float32),
        y=values[kept].astype(np.float32),
        mode="lines",
        line={"color": BLUE, "width": 1.2},
        showlegend=False,
        hovertemplate=f"%{{x:.4~r}} Hz: {hover}<extra></extra>",
    )
    return figure.update_layout(hovermode="closest").update_yaxes(range=[0, 1.35 * float(values.max()) or 1])


def _against_healthy(comparison: Spectra, channel: str | None) -> go.Figure:
    row = channel_row(comparison.sensors, channel)
    # The first bin holds the mean, which was taken out.
    bins = np.flatnonzero(np.isfinite(comparison.recording_db[row]))[1:]
    now, healthy, low, high = (values[row, bins].astype(np.float32) for values in comparison[2:])
    figure, line = themed(height=300), {"x": comparison.frequency_hz[bins].astype(np.float32), "mode": "lines"}
    edge = line | {"line_width": 0, "hoverinfo": "skip", "legendgroup": "healthy"}
    figure.add_scatter(y=low, showlegend=False, **edge)
    figure.add_scatter(y=high, name="healthy range", fill="tonexty", fillcolor="rgba(42,134,96,0.25)", **edge)
    figure.add_scatter(y=healthy, showlegend=False, **edge | {"line_width": 1, "line_color": GREEN})
    figure.add_scatter(
        y=now,
        name="this recording",
        line={"color": BLUE, "width": 1.5},
        customdata=now - healthy,
        hovertemplate="%{x:.4~r} Hz: %{customdata:+.1f} dB from healthy<extra></extra>",
        **line,
    )
    figure.update_layout(hovermode="x", legend_traceorder="normal")
    return figure.update_yaxes(title=titled(comparison.sensors[row], "dB"))
