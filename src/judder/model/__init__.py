"""A model of one machine: fitting, calibration, scoring, explanation and the model file."""
