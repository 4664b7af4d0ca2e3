from scoreboard.explanations.shared import explain_duplicate_entries, explain_float32_mean

EXPLANATIONS = [
    explain_float32_mean(
        "It calls scikit-learn's `PCA`, whose mean",
        "import scanpy",
        "scanpy.pp.pca(X, n_comps=1, return_info=True)[3]",
    ),
    explain_duplicate_entries(
        "scanpy calls scikit-learn's `PCA`, which computes",
        "`variance_ratio` is",
        "import scanpy",
        "scanpy.pp.pca(X, n_comps=1, return_info=True)[2]",
    ),
]
