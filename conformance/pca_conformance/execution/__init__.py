"""Fits a candidate to one input, in this process or in a worker, or replays recorded results."""
