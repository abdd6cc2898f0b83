"""Where samples come from. Each source is a generator of what ``Monitor.take`` takes."""
