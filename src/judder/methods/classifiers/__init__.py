"""Methods that learn to name faults."""
