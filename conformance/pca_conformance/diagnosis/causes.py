"""Every cause that a diagnosis can name. The ids are permanent: known-failures files use them."""

from pca_conformance.model.checks import Cause

_ALL = (
    Cause(
        "covariance-before-centring",
        "Squares are summed before the mean is removed, and the subtraction cancels their digits",
        "Subtract the mean from the data first, then form products.",
        "centre-first",
    ),
    Cause(
        "float32-sums",
        "Long sums are accumulated in float32",
        "Accumulate the mean and the products in float64, or sum in pairs.",
        "float32-sums",
    ),
    Cause(
        "single-precision",
        "float64 input, or an intermediate such as the Gram matrix, is held in float32 (24 significant bits)",
        'Compute in float64, or declare precision = "float32". JAX has float64 only after '
        'jax.config.update("jax_enable_x64", True).',
        "float32-sums",
    ),
    Cause(
        "reduced-precision",
        "An operand or a result keeps fewer significant bits than the input, as in TF32 or bfloat16",
        "Keep the precision of the input, or declare the format as its precision. To turn TF32 off, call "
        'jax.config.update("jax_default_matmul_precision", "highest") or '
        'torch.set_float32_matmul_precision("highest").',
        "float32-sums",
    ),
    Cause(
        "zeroed-entries",
        "Small entries of the axes are set to 0",
        "Return the axes as they were computed: a small entry may weight a large column.",
        "units",
    ),
    Cause(
        "rounded-outputs",
        "Outputs are rounded to a few decimals",
        "Round when printing, not when returning.",
        "two-decimals",
    ),
    Cause(
        "not-centred",
        "The data are not centred",
        'Subtract the column means, or declare input = "centred".',
        "centre-first",
    ),
    Cause(
        "wrong-mean",
        "The column means are wrong",
        "Centre on the plain mean of all the rows, in full precision.",
        "centre-first",
    ),
    Cause(
        "uncentred-scores",
        "Rows are projected without subtracting the mean",
        'Project x − μ, or declare scores = "uncentred".',
        "centre-first",
    ),
    Cause(
        "own-mean",
        "transform centres new rows on their own mean",
        "Store the mean in fit, and use it in transform.",
    ),
    Cause(
        "standardizes",
        "The data are standardised without being asked",
        "Analyse the covariance, or declare standardize = true.",
        "units",
    ),
    Cause(
        "scaler",
        "The fault is in standardising: data standardised beforehand pass",
        "Divide each centred column by its own standard deviation, with nothing added, in"
        " fit and in transform.",
        "units",
    ),
    Cause(
        "transposed-axes",
        "V is taken for Vᵀ: the axes are read along the wrong side of the matrix",
        "eigh returns axes as columns, and svd returns them as the rows of Vᵀ.",
        "transposed-axes",
    ),
    Cause(
        "mixed-divisors",
        "The divisor (n − 1, n or 1) differs between outputs, shapes or solvers",
        "Use one divisor everywhere.",
        "divisor",
    ),
    Cause(
        "not-variances",
        "Singular values or standard deviations stand where variances should",
        "A variance is a squared singular value over n − 1.",
        "divisor",
    ),
    Cause(
        "wrong-factor",
        "All the variances are off by one factor",
        "Check the divisor: it counts the rows, and needs full precision.",
        "divisor",
    ),
    Cause("ridge", "A constant is added to the variances", "Leave the covariance's diagonal as it is."),
    Cause(
        "wrong-order",
        "The eigenpairs are true, but not the largest first",
        "Sort by falling variance before truncating; start an iteration from a vector "
        "with a part along every axis.",
        "power-iteration",
    ),
    Cause("mispaired", "The axes are not in the order of their variances", "Apply one permutation to both."),
    Cause(
        "axes-not-unit",
        "The axes do not have length 1",
        "Normalise each axis; keep scaled axes under another name.",
        "units",
    ),
    Cause(
        "general-eigensolver",
        "Axes of equal variances are not orthogonal, or are complex, as from a general eigensolver",
        "Use a symmetric solver (eigh) or the SVD.",
        "repeated-eigenvalues",
    ),
    Cause(
        "weak-axes",
        "The axes of tiny or zero variances are not orthonormal, as when they come from "
        "XXᵀ or from deflation",
        "Re-orthogonalise the axes, take the SVD, or leave null components out.",
        "squared-condition",
    ),
    Cause(
        "stopped-early",
        "An iteration or a randomised solver stops short of working precision",
        "Iterate until the residual is at rounding level, or declare a tolerance.",
        "power-iteration",
    ),
    Cause(
        "absolute-threshold",
        "A fixed constant is compared with, or added to, numbers that have units: the "
        "same data pass in other units",
        "Make the tolerance or floor relative to the largest variance.",
        "units",
    ),
    Cause(
        "overflow",
        "Squares overflow or underflow: the same data pass in other units",
        "Scale the data to near 1 first, or raise an error.",
        "units",
    ),
    Cause(
        "null-variance",
        "A variance that is zero, or just below it, is divided by or has its root taken",
        "Clip variances at zero, and treat null components apart.",
        "squared-condition",
    ),
    Cause(
        "dropped-components",
        "Components with real variance are left out",
        "Drop only what is zero to working precision.",
        "choosing-k",
    ),
    Cause(
        "shares-of-kept",
        "Shares are taken of the kept variance only",
        "Divide by the trace of the covariance.",
        "choosing-k",
    ),
    Cause(
        "threshold-rule",
        "The number of components chosen for a share is wrong",
        "Keep the fewest components whose cumulative share reaches the threshold.",
        "choosing-k",
    ),
    Cause(
        "score-signs",
        "Scores and axes disagree in sign",
        "When an axis is flipped, flip its scores too.",
        "signs",
    ),
    Cause(
        "whitened-covariance",
        "Whitening leaks into the model's covariance or precision",
        "Build them from unit axes and plain variances, whether or not scores are whitened.",
    ),
    Cause(
        "whitening-path",
        "The fault is in whitening: the same fit passes without it",
        "Divide each score by √λ, and undo that in the inverse.",
    ),
    Cause(
        "sparse-path",
        "The fault is in the sparse route: the same data pass when dense",
        "Centre implicitly, in every output.",
    ),
    Cause(
        "frame-path",
        "The fault is in handling data frames",
        "Match columns by name, and keep their order and the index.",
    ),
    Cause(
        "layout-path",
        "The result depends on memory layout or flags",
        "Respect strides, and do not write to the input.",
    ),
    Cause(
        "integer-path",
        "Integers overflow or truncate: the same values pass as floats",
        "Convert to float64 before any arithmetic.",
    ),
    Cause(
        "batch-path",
        "The fault is in merging batches: one fit passes",
        "Weight each batch by its rows, and add the term for the shift of the mean.",
    ),
    Cause(
        "weights-path",
        "The fault is in row weights: repeated rows pass",
        "Weight the mean, the covariance and the scaler alike.",
    ),
    Cause(
        "matrix-path",
        "The fault is in matrix input: data with that covariance pass",
        "Take the eigenpairs of the matrix itself, with no centring and no divisor.",
    ),
    Cause(
        "large-input-path",
        "The fault needs many rows: the first few hundred pass",
        "Look for subsampling, a lost block, or a solver chosen by size.",
    ),
    Cause(
        "stale-state",
        "A fit depends on an earlier fit, or on another model",
        "Reset all fitted state in fit, and keep it on the instance.",
    ),
    Cause(
        "overwrites-input",
        "The caller's array is changed",
        "Work on a copy, or declare overwrites_input = true.",
    ),
    Cause(
        "default-count-path",
        "The fault needs the default number of components: an explicit one passes",
        "Resolve the default from the shape of the data in every fit, and do not store it in the parameter.",
    ),
    Cause(
        "rank-rule",
        "The fault is in the automatic choice of k: an explicit one passes",
        "Check the range of ranks that the rule scans, and that it does not depend on the data's units.",
    ),
    Cause(
        "uncentred-path",
        "The fault needs centring switched off",
        "Use zero for the mean everywhere: in the total variance, transform and inverse_transform too.",
    ),
    Cause(
        "column-weights-path",
        "The fault is in column weights: the unweighted fit passes",
        "Rescale the columns alike in the fit, the total variance and transform, and undo it in the inverse.",
    ),
    Cause(
        "solver-path",
        "The fault is in one solver: the default passes",
        "Give every solver the same centring, divisor, order and total variance.",
    ),
    Cause(
        "flag-path",
        "The fault needs a boolean parameter flipped",
        "Apply the parameter alike in fit, fit_transform, transform and inverse_transform.",
    ),
    Cause(
        "wrong-likelihood",
        "The model is right, but its log-likelihood is not",
        "Compare each term with the formula of the clause, and sum logarithms in place of a determinant.",
    ),
    Cause(
        "wrong-row-statistic",
        "The model is right, but Hotelling's T² or the squared residual is not",
        "Use the centred rows, the kept components and their unwhitened scores.",
    ),
    Cause(
        "wrong-length",
        "A count or a length disagrees with the others",
        "Truncate every output to the same k, and set the counts in every fit.",
    ),
    Cause(
        "mutating-accessor",
        "A method or property that reads the model changes it",
        "Compute into a new array, not in place.",
    ),
    Cause(
        "lost-state",
        "A pickled or copied model differs from the original",
        "Save and restore every fitted attribute, with its dtype and memory order, and share none.",
    ),
    Cause(
        "ignored-seed",
        "Two fits with the same seed differ",
        "Draw every random number from a generator made from the seed, also when it is 0.",
    ),
    Cause(
        "complex-path",
        "The fault needs complex data: real data pass",
        "Use the conjugate transpose and squared moduli, and keep the imaginary parts.",
    ),
    Cause(
        "imputation-path",
        "The fault needs missing entries: the complete table passes",
        "Update the mean in every iteration, iterate to convergence, and impute alike in transform.",
    ),
    Cause("mutating-transform", "Using the model changes it", "Only fit may write to the model."),
    Cause(
        "wrong-output",
        "Variances and axes are right, but an output computed from them is not",
        "Compare that output with the formula of the failing clause.",
    ),
    Cause(
        "unchecked-input", "Invalid input gets plausible numbers", "Raise an error, or declare the treatment."
    ),
    Cause(
        "constant-column",
        "A constant column is divided by its deviation, which is zero or rounding noise",
        "Raise an error, or leave the column at zero. Find it by comparing values, not by"
        " a computed deviation.",
        "units",
    ),
    Cause(
        "below-grade",
        "Small variances are less accurate than the required grade",
        "Take the SVD of the centred data, not the eigenvalues of their covariance. For "
        "grade relative, use one-sided Jacobi.",
        "squared-condition",
    ),
    Cause(
        "wrong-shape",
        "An output has the wrong shape or count",
        'Return k × m axes and n × k scores, or declare axes = "columns".',
    ),
    Cause("refusal", "Valid input raises an error", "Handle it, or declare the limit."),
    Cause(
        "out-of-memory",
        "It runs out of memory",
        "Do not form an n × n matrix (svd needs full_matrices=False), or declare max_rows.",
    ),
    Cause("crash", "The process dies", "Repeat the case with --conformance-in-process, under a debugger."),
    Cause(
        "hang",
        "No answer comes within the time limit",
        "Bound every iteration, or declare a longer time_limit.",
    ),
    Cause(
        "unknown", "The cause is unknown", "Start from the smallest input and the failing clause's formula."
    ),
)

CAUSES = {cause.id: cause for cause in _ALL}
