"""Finds out, from a few small fits, what a candidate offers and which conventions it follows."""
