"""Tables in which each row is a reading, such as an RMS or a temperature, and not a sample of a waveform."""
