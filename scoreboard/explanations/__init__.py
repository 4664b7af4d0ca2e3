"""One module for each library. A failed check goes to the first entry of `EXPLANATIONS` that covers it.

Many snippets use the four points (2, 1), (−2, −1), (1, 2), (−1, −2), whose scatter matrix is
[[10, 8], [8, 10]], with eigenvalues 18 and 2.
"""
