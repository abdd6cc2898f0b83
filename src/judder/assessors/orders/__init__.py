"""What builds up over a drive's strokes, by shaft angle or by the phase of the work cycle."""
