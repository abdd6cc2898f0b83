"""Figures of a robot's joints."""

from itertools import cycle

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from judder.prognosis.verdicts import verdict_times
from judder.report.figures.marks import titled
from judder.report.joints import JointDetail
from judder.report.theme import BLUE, COLOURS, GREEN, MUTED, STATUS_COLOURS, inert, themed
from judder.verdicts.joints import friction_columns
from judder.verdicts.status import DANGER_FRICTION, Status

_MOST_POINTS, _MOST_TIMES, _SPEEDS = 1500, 400, 12


def joint_friction(joint: JointDetail) -> go.Figure:
    """The friction that was measured at each speed, over the healthy one.

    Parameters
    ----------
    joint : JointDetail
        From ``judder.report.joints.examine_joint``.

    Returns
    -------
    plotly.graph_objects.Figure
        In the unit of the joint's current or torque.
    """
    figure, samples = themed(height=280), joint.samples
    _add_marks(figure, samples["speed"], samples["measured"], "measured", BLUE)
    for number, (_, one_way) in enumerate(samples.groupby(samples["speed"] > 0)):
        curve = one_way.groupby(pd.cut(one_way["speed"], _SPEEDS), observed=True).mean()
        style = {"mode": "lines", "line": {"color": GREEN, "width": 2.5}, "showlegend": not number}
        figure.add_scatter(x=curve["speed"], y=curve["healthy"], name="healthy", legendgroup="healthy", **style)
    figure.update_xaxes(title=titled("Speed", joint.position_unit and f"{joint.position_unit}/s"))
    return _about_zero(figure, titled("Friction", joint.effort_unit))


def joint_residual(joint: JointDetail) -> go.Figure:
    """The current or torque beyond the healthy one, along the joint's travel.

    Parameters
    ----------
    joint : JointDetail
        From ``judder.report.joints.examine_joint``.

    Returns
    -------
    plotly.graph_objects.Figure
        With a colour for each direction.
    """
    figure, samples = themed(height=280), joint.samples
    residual, forward = samples["measured"] - samples["healthy"], samples["speed"] > 0
    for name, rows, colour in (("forward", forward, BLUE), ("reverse", ~forward, COLOURS[1])):
        _add_marks(figure, samples["position"][rows], residual[rows], name, colour)
    figure.update_xaxes(title=titled("Position", joint.position_unit))
    return _about_zero(figure, titled("Residual", joint.effort_unit))


def friction_changes(changes: pd.Series) -> go.Figure:
    """Each joint's change of friction.

    Parameters
    ----------
    changes : Series
        In percent, by the joints' names.

    Returns
    -------
    plotly.graph_objects.Figure
        A joint that could not be judged has no bar.
    """
    labels = [f"{round(change):+d} %" if pd.notna(change) else "" for change in changes]
    figure, texts = themed(height=260), {"text": labels, "textposition": "outside", "hoverinfo": "skip"}
    figure.add_bar(x=list(map(inert, changes.index)), y=changes, width=0.5, marker_color=BLUE, **texts)
    span = [min(-10, 1.25 * changes.min()), max(20, 1.25 * changes.max())]
    figure.update_xaxes(title="Joint", type="category").update_yaxes(range=span)
    return _about_zero(figure, "Change (%)").update_layout(showlegend=False)


def friction_trends(verdicts: pd.DataFrame) -> go.Figure | None:
    """Each joint's change of friction over time, below the danger level.

    Parameters
    ----------
    verdicts : DataFrame
        Of one robot, with ``time`` and the ``friction_change_`` columns.

    Returns
    -------
    plotly.graph_objects.Figure or None
        A line for each joint. None unless two verdicts have a time and a friction.
    """
    columns = friction_columns(verdicts.columns)
    timed = verdicts[verdicts["time"].notna()].dropna(subset=list(columns.values()), how="all")
    if not columns or len(timed) < 2:
        return None
    times = verdict_times(timed).dt.tz_localize(None)
    table = timed[list(columns.values())].astype(float).assign(time=times).sort_values("time")
    # The highest of each few, so that no danger is thinned away.
    table = table.groupby(np.arange(len(table)) // (len(table) // _MOST_TIMES + 1)).max()
    figure, danger = themed(height=280), 100 * DANGER_FRICTION
    for (joint, column), colour in zip(columns.items(), cycle(COLOURS)):
        style = {"mode": "lines", "line": {"color": colour, "width": 2}, "connectgaps": True}
        hover = {"hovertemplate": "%{y:+.0f} %"}
        figure.add_scatter(x=table["time"], y=table[column], name=inert(f"joint {joint}"), **style, **hover)
    line = {"color": STATUS_COLOURS[Status.ANOMALOUS], "width": 1, "dash": "dash"}
    figure.add_hline(
        danger, line=line, annotation={"text": "danger", "font_color": MUTED}, annotation_position="top left"
    )
    values = table.drop(columns="time")
    figure.update_yaxes(range=[min(-10, 1.1 * values.min(axis=None)), 1.15 * max(danger, values.max(axis=None))])
    return _about_zero(figure, "Change of friction (%)").update_layout(hovermode="x unified")


def _add_marks(figure: go.Figure, x: pd.Series, y: pd.Series, name: str, colour: str) -> None:
    shown, marker = slice(None, None, len(x) // _MOST_POINTS + 1), {"color": colour, "size": 3, "opacity": 0.5}
    figure.add_scatter(x=x.iloc[shown], y=y.iloc[shown], name=name, mode="markers", marker=marker)


def _about_zero(figure: go.Figure, title: str) -> go.Figure:
    figure.update_layout(showlegend=True, legend_itemsizing="constant")
    return figure.update_yaxes(title=title, zeroline=True, zerolinecolor=MUTED, zerolinewidth=1)
