"""Evaluates the suite's clauses on tables that are too large for the exact reference.

`sample` holds the input, `expected_values` presents its leading components in the form that clauses use,
`context` streams the candidate's scores, and `evaluation` adds the proof's own error to that of each check.
"""
