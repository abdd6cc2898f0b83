"""A channel of readings over time, with its usual band."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from judder.report.figures.marks import extremes, titled
from judder.report.theme import BLUE, RED, themed

_MOST_POINTS = 1200
_BAND, _STOPPED = "rgba(42, 134, 96, 0.22)", "rgba(141, 151, 165, 0.2)"


def channel_history(readings: pd.DataFrame, name: str, unit: str | None) -> go.Figure:
    """One channel's readings, with its usual band in green and stops in grey.

    Parameters
    ----------
    readings : DataFrame
        Indexed by time, in order. It has the ``value``, the ``low`` and ``high`` ends of the band, and whether the
        machine is ``stopped`` and the channel ``flagged``.
    name, unit : str
        Of the channel.

    Returns
    -------
    plotly.graph_objects.Figure
        Where there are too many readings to draw, the highest and the lowest are kept.
    """
    readings = readings[readings["value"].notna()]
    shown = readings.iloc[extremes(readings["value"].to_numpy(), _MOST_POINTS)]
    times, figure = shown.index.to_numpy(), themed(height=220)
    area = {"mode": "lines", "line_width": 0, "fill": "toself", "hoverinfo": "skip"}
    stopped = np.where(shown["stopped"], 1.0, np.nan)
    if shown["stopped"].any():
        figure.add_scatter(
            **_outline(times, 0 * stopped, stopped), name="stopped", fillcolor=_STOPPED, yaxis="y2", **area
        )
    if shown["low"].notna().any():
        band = _outline(times, shown["low"].to_numpy(), shown["high"].to_numpy())
        figure.add_scatter(**band, name="usual", fillcolor=_BAND, **area)
    figure.add_scatter(
        x=times, y=shown["value"].to_numpy(), name="reading", mode="lines", line={"color": BLUE, "width": 1}
    )
    if len(flagged := shown[shown["flagged"]]):
        marker = {"color": RED, "size": 5, "symbol": "diamond"}
        figure.add_scatter(
            x=flagged.index, y=flagged["value"].to_numpy(), name="anomalous", mode="markers", marker=marker
        )
    behind = {"range": [0, 1], "visible": False, "fixedrange": True}
    figure.update_layout(
        showlegend=True, yaxis2=behind, yaxis={"title": titled(name, unit), "overlaying": "y2", "tickmode": "auto"}
    )
    return figure.update_xaxes(title=readings.index.name)


def _outline(times: np.ndarray, low: np.ndarray, high: np.ndarray) -> dict[str, np.ndarray]:
    """A closed shape for each stretch that has values, with a gap between them."""
    edges = np.flatnonzero(np.diff(np.isfinite(low), prepend=False, append=False))
    x, y = [], []
    for start, stop in edges.reshape(-1, 2):
        # It reaches to the next reading, so that a single one has a width too.
        at, own = np.arange(start, min(stop + 1, len(times))), slice(start, stop)
        bottom, top = (np.pad(ends[own], (0, len(at) - (stop - start)), mode="edge") for ends in (low, high))
        x += [times[at], times[at][::-1], times[at][:1]]
        y += [bottom, top[::-1], np.array([np.nan])]
    return {"x": np.concatenate(x), "y": np.concatenate(y)}
