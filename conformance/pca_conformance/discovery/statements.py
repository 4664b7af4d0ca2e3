"""What a candidate's names, docstrings and comments state about its input.

A PCA that forgets to centre looks exactly like one that expects centred data. So such a convention is
tried only if the code states it.
"""

from __future__ import annotations

import re
from functools import partial

from pca_conformance.candidates.names import normalize_name
from pca_conformance.execution.survey import SourceText

_compile_pattern = partial(re.compile, flags=re.IGNORECASE)

_PREPARED = r"(cent(er|re)e?d|standardi[sz]ed|normali[sz]ed|de-?meaned|zero[- ]mean|mean[- ](zero|of zero|0))"
_PREPARED_NAME = _compile_pattern(
    r"xc|.*(cent(e|r)+d?|_c$|_std|standardi[sz]ed|_norm|normali[sz]ed|scaled|demeaned).*"
)
_PREPARED_INPUT = _compile_pattern(
    rf"(assum|expect|already|must|should|require|given|input|takes|caller)[^.\n]{{0,60}}{_PREPARED}"
    rf"|(pre-?|each (row|column|variable|feature) (has|with) ){_PREPARED}"
    rf"|{_PREPARED}[^.\n]{{0,30}}(beforehand|in advance|by the caller)"
    r"|均值为\s*[零0]|已经?(中心|标准|规范)化"
)
_PREPARING_CALL = _compile_pattern(
    r"-=? .*mean|standardi[sz]|StandardScaler|cent(er|re)|z_?score|normali[sz]|scale"
)
_STANDARDIZING = _compile_pattern(
    r"standardi[sz]|estandariz|padroniz|r[ée]duire|StandardScaler|correlat|corr_?(coef|mat)|\bcorr\b"
    r"|z[-_ ]?scor|normali[sz]|unit[- ]variance|autoscal|\bscale[d_]?\b|[a-z]_(std|scaled)\b"
    r"|标准化|规范化|相关"
)
_CORRELATION = _compile_pattern(r"correlat|\bcorr|相关")
_OBSERVATION = r"(samples?|observations?|examples?|points?|obs)"
_VARIABLE = r"(features?|variables?|dim\w*)"
_SEPARATOR = r"\s*(,|x|×|by|\*)\s*"


def _compile_layout(line: str, first: str, second: str) -> re.Pattern[str]:
    return _compile_pattern(
        rf"\b{line}s?\s+(are|is|=|represents?)\s+(an?\s+|one\s+|the\s+)?{_OBSERVATION}"
        rf"|{_OBSERVATION}\s+(are\s+)?(in|as|per|along)\s+(the\s+|each\s+)?{line}"
        rf"|one\s+{line}\s+(per|for each)\s+{_OBSERVATION}"
        rf"|{first}{_SEPARATOR}(n_?|num_|\w )?{second}"
    )


_IN_ROWS = _compile_layout("row", _OBSERVATION, _VARIABLE)
_IN_COLUMNS = _compile_layout("column", _VARIABLE, _OBSERVATION)


def list_orientations(source: SourceText) -> list[str]:
    """List where an observation may be, the likelier first."""
    in_rows, in_columns = _IN_ROWS.search(source.text), _IN_COLUMNS.search(source.text)
    if in_rows and not in_columns:
        return ["rows"]
    is_columns_first = in_columns and (not in_rows or in_columns.start() < in_rows.start())
    return ["columns", "rows"] if is_columns_first else ["rows", "columns"]


def expects_prepared_data(source: SourceText) -> bool:
    """Whether it leaves the centring to its caller. Code that takes a mean itself does not."""
    if source.used_names & {"mean", "average", "nanmean"}:
        return False
    documented_parameter = (
        rf"^\W*(param )?{re.escape(source.data_parameter)}\b[^=\n]*?(:|--?| is | are ).*{_PREPARED}"
    )
    return bool(
        _PREPARED_NAME.fullmatch(normalize_name(source.data_parameter))
        or _PREPARED_INPUT.search(source.text)
        or re.search(documented_parameter, source.text, re.MULTILINE)
        or _PREPARING_CALL.search(source.argument_text)
    )


def may_standardize(source: SourceText) -> bool:
    """Standardising is no accident, so it is a fault only in code that claims to analyse the covariance."""
    return bool(_STANDARDIZING.search(source.text)) or not re.search(
        r"\bcovariance\b", source.text, re.IGNORECASE
    )


def list_matrix_inputs(source: SourceText, refuses_data: bool) -> list[str]:
    """List the matrices that it may take.

    An SVD of uncentred data also decomposes a covariance matrix, so it must name a matrix, or refuse a table.
    """
    name = normalize_name(source.data_parameter)
    if re.fullmatch(r"r|(.*_)?corr.*", name):
        return ["correlation"]
    if refuses_data or re.fullmatch(r"s|c|sigma|(.*_)?cov.*", name):
        return ["covariance", *["correlation"] * bool(_CORRELATION.search(source.text))]
    return []
