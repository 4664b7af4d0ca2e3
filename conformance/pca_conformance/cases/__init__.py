"""The inputs that every candidate is fitted to. Those of an optional feature are in `features`."""
