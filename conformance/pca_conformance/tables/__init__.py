"""Reading of users' tables. `docs/analyze.md` gives the rules.

A file becomes a `Grid` of text (grid.py), its header and body are located (layout.py), each column is
assigned a role (roles.py), and its numbers are normalised (number_parsing.py). numpy is not imported until
a file is read, which keeps `--help` fast.
"""

from pca_conformance.tables.reading import read_table
from pca_conformance.tables.table import Table

__all__ = ["Table", "read_table"]
