"""From a code and its fields to a sentence and a remedy, for the command line, Python or a page."""
