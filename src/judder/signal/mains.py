"""The frequencies of the world's power grids."""

MAINS_HZ = (50.0, 60.0)
MAINS_WANDER = 0.002
"""The share by which a grid's frequency strays."""
