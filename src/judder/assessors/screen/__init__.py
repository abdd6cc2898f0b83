"""Whether windows can be judged: whether the machine runs, and whether its sensors work."""
