"""How far apart two speeds may be, as a share of either, and still count as one."""

SAME_SPEED = 0.03
"""One operating point: an induction motor's slip moves its speed by this much."""
SIMILAR_SPEED = 0.1
"""Near enough for two recordings to be set side by side, or for a window to count as steady."""
