"""What Judder concludes, as types and codes, and the only conversions of these to and from tables."""
