"""The web pages of a store: the fleet, and each asset."""
