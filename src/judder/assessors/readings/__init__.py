"""Judging readings: the RMS values, temperatures and currents that sensors send in place of a waveform."""
