"""The names that people give to a PCA, its parameters, its methods and its outputs."""

from __future__ import annotations

import functools
import re

DOCUMENTED_SUBJECTS = ("PCA", "pca")
DOCUMENTED_COUNTS = ("n_components", "k")

DEMONSTRATION_CALL = re.compile(
    r"input|show|savefig|plot|imshow|save(txt|z)?|to_(csv|excel)|write(_text|lines|rows?)?|exit|quit|sleep"
    r"|read_(csv|excel|table)|loadtxt|genfromtxt|imread|fetch_\w+|urlopen|urlretrieve|system|chdir|main"
    r"|load_(iris|wine|digits|breast_cancer|diabetes|data|dataset)|display|get_ipython"
)

# Every pattern below is matched against the whole result of `normalize_name`.
PCA_SUBJECT = re.compile(
    r".*(pca|principal|prin_?comp|prcomp|karhunen|hotelling|主成分).*|(.*_)?(eof|klt|acp)"
)
AUXILIARY_SUBJECT = re.compile(
    r"(.*_)?(main|demo|example|tests?|check|verify|validate|compare|benchmark|evaluate|experiment|accuracy"
    r"|\w*plot\w*|draw|visuali[sz]\w+|show|print|display|report|summary|summari[sz]e|scree|load|read|save"
    r"|choose|select|reconstruct\w*|inverse|errors?|whiten\w*|denoise|compress\w+|generate|regression"
    r"|kernel|kpca|sparse|robust|sklearn|result|results)(_.*)?"
)
DECOMPOSITION = re.compile(r".*(eig|svd|jacobi|nipals|power_?iter|lanczos|deflat|pca).*")

DATA_PARAMETER = re.compile(
    r"x[sc]?|x_.*|a|.*data.*|.*mat(rix)?|samples|points|obs|observations|df|frame|table|inputs?|features"
    r"|arr(ay)?|rows|cov(ariances?)?|corr(elations?)?|sigma"
)
COUNT_PARAMETER = re.compile(
    r"((n|nb|no|num|number|top|max|out|output|target|new|reduced|keep|k)_?(of_)?)?"
    r"(k|n|d|q|r|keep|rank|(principal_)?comp(onent)?s?|pcs?|dim(ension)?s?|eofs|eigs|factors|axes|modes)"
    r"(_(count|num|number|out|to_keep|kept))?"
)
SHARE_PARAMETER = re.compile(
    r".*(thresh|var|ratio|share|retain|energy|explain|contribution|fraction|percent|pct).*"
)
MODEL_PARAMETER = re.compile(r"pca|(.*_)?(model|fit|fitted|results?|params?|parameters|state)")
SETTING_PARAMETER = re.compile(
    r"y|.*(label|target|name|column|iter|step|epoch|seed|random|rng|tol|eps|ddof|axis|verbose|jobs|batch"
    r"|mean|std|weight|thresh|path|file|method|solver|decimals|digits|type|device|sweep).*"
)

FIT_METHOD = re.compile(
    r"(fit|train|learn|compute|calc|calculate|run|solve|decompose|analy[sz]e|perform|execute|build|do|apply)"
    r"(_(pca|model|data|analysis|(principal_)?components|(and_)?(transform|project)))?|pca|call"
)
TRANSFORM_METHOD = re.compile(
    r"(pca_)?(transform|project|encode|reduce|apply|predict|(get_)?scores)"
    r"(_(data|new|x|rows|samples|points|dim|dims|dimensions?|dimensionality|pca))*"
)
INVERSE_METHOD = re.compile(
    r"(pca_)?(inverse|invert|inv|reverse|reconstruct|decode|restore|recover|back_?project|unproject|untransform)"
    r"(_(transform|project|data|pca))*"
)

# The first pattern that is found in a name lists the outputs that it may hold, the likeliest first.
_OUTPUT_NAMES = {
    r"plot|print|show|save|^set_|^n_|^num_|error|loss|idx|index|indices|order$|label|names?$|iter|total": "",
    r"recon|approx|restored|recovered|x_hat": "reconstruction",
    r"(^|_)cum": "cumulative_ratios",
    r"ratio|proportion|fraction|share|percent|pct|(^|_)(rates?|evr|pve|eta)$|val.*normali[sz]ed|贡献率": (
        "ratios cumulative_ratios"
    ),
    r"singular_?val|^svals?$": "singular_values deviations",
    r"eig\w*val|(^|_)e_?vals?($|_)|lambda|^lams?$|latent$|特征值": "variances",
    r"explained|var_exp|exp_var|retained": "variances ratios cumulative_ratios",
    r"loading|载荷|负荷": "loadings",
    r"communalit": "contributions",
    r"contribution": "contributions ratios cumulative_ratios",
    r"(^|_)(means?|mu|avg|average|cent(er|re))($|_v)|均值": "mean",
    r"(^|_)variances?$|^vars?$": "variances",
    r"score|projected|transformed|reduced|embedding|coord|low_?d|(x|data)_(pca|proj|new|red)|得分": "scores",
    r"vec(tor|t)?s?($|_)|(^|_)axes|direction|basis|rotation|coef|proj\w*_mat|^eofs$|特征向量": "components",
    r"component|(^|_)(comps|pcs?)$|projection|主成分": "components scores",
    r"cov|corr|(^|_)std|scale|cent(e|r)+d|standardi|normali": "",
}


@functools.cache
def normalize_name(name: str) -> str:
    """Return `name` in snake case, with no underscore at either end."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", name)
    return re.sub(r"[\W_]+", "_", words).strip("_").lower()


def matches_name(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.fullmatch(normalize_name(name)) is not None


@functools.cache
def list_named_outputs(name: str) -> tuple[str, ...] | None:
    """Return the outputs that a value of this name may be, or None if the name does not say."""
    normalized = normalize_name(name)
    found = (outputs for pattern, outputs in _OUTPUT_NAMES.items() if re.search(pattern, normalized))
    return next((tuple(outputs.split()) for outputs in found), None)
