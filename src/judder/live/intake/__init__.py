"""Taking packets and files in: putting them in order, judging what is new, and counting what was lost."""
