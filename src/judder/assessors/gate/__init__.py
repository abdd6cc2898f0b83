"""Whether recordings may be learned as healthy."""
