"""Comparing methods on data that they were not trained on."""
