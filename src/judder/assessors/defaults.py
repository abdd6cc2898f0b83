"""The hand-set numbers that several assessors share.

They are read only while a model is fitted or taught. One that is needed to judge is copied into the assessor's
``Settings``, and so into the model file.
"""

LASTING_SHARE = 0.25
"""What holds for more than this share of the windows lasts. What holds for less comes and goes."""
BAD_SHARE = 0.05
"""A recording with more bad signal than this cannot be called healthy, and spikes in more of it are impacts."""
RUN = 8
"""Evidence is pooled over at most this many windows. Beyond that, harmless drift outweighs their noise."""
HIGH = 0.99
"""The quantile that stands for the highest of many values."""
IDLE_LEVEL = 0.25
"""Standstill is this far (12 dB) below the quietest running. No fault makes a machine that much quieter."""
UNUSUAL = 3.0
"""This many times the usual is abnormal: for repeated values, for samples at the rails and for a transient's score."""
MARGIN = 1.5
"""One level or score is clearly above another from this ratio."""
OWN_REGIME = 2.5
"""A recording is a regime of its own if holding it out gives this many times the score of holding out a part of it."""
