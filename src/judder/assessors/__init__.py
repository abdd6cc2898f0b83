"""From windows to verdicts. Each assessor is one folder, and owns its whole life: fit, assess, calibrate and update."""
