"""Methods that learn from healthy windows alone."""
