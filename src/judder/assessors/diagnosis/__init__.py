"""The classifier's names for faults."""
