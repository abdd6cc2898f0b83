"""Pure array functions. Time is the last axis."""
