"""The reproductions of the two articles, the CWRU catalogue and the demo."""
