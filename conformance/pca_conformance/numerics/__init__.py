"""Arithmetic that the clauses share: double-double products, correct digits and array conversion."""
