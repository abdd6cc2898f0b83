"""The condition indicators, their rise over the baseline, and how severe that is."""
