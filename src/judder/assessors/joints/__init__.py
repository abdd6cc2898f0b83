"""The friction, backlash and ripple of a robot's joints, from its controller's log."""
