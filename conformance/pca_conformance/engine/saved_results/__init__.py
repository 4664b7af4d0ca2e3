"""Audits results that other software saved or a paper printed. `docs/saved-results.md` gives the rules."""
