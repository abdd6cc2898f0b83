"""The detector's scores against a limit that keeps the false-alarm promise."""
