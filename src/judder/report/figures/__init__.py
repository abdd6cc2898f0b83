"""The figures of the reports and the dashboard: Plotly figures, of bounded size however much they are given."""

from judder.report.figures.joints import friction_changes, friction_trends, joint_friction, joint_residual
from judder.report.figures.scores import (
    health_history,
    indicator_history,
    position,
    probabilities,
    scores,
    trend,
    windows,
)
from judder.report.figures.signals import line_position, packet_map, waveform
from judder.report.figures.spectra import envelope, spectrogram, spectrum

__all__ = [
    "envelope",
    "friction_changes",
    "friction_trends",
    "health_history",
    "indicator_history",
    "joint_friction",
    "joint_residual",
    "line_position",
    "packet_map",
    "position",
    "probabilities",
    "scores",
    "spectrogram",
    "spectrum",
    "trend",
    "waveform",
    "windows",
]
