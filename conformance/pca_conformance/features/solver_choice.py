"""A parameter that selects the solver, and that the candidate does not declare under `solvers`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from pca_conformance.cases.ordinary import make_ordinary_sample
from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.measurement import Measurement
from pca_conformance.features.base import register_feature
from pca_conformance.features.dedicated import (
    STANDARD_BUDGETS,
    DedicatedFeature,
    dedicated_clause,
    measure_standard_clauses,
    restate_fit,
)
from pca_conformance.features.probing import Probe
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.parameters import Parameter
from pca_conformance.model.request import Response
from pca_conformance.numerics.arrays import are_identical

_USUAL_NAME = re.compile("solver|method|algo|backend|driver|engine|decomp|mode|strategy")
# A value is exact if all its words are, as in "covariance_eigh", and approximate if any is.
_EXACT_WORD = re.compile(
    "svd|evd|eigh?|eigen(decomp(osition)?)?|cov(ariance)?|gram|dual|primal|snapshot|full|thin|exact|dense"
    "|direct|(ts)?qr|lq|pivoted|chol(esky)?|polar|bidiag(onal)?|scatter|block(ed|wise)?|chunk(ed)?"
    "|lapack|[sd]?ge(sdd|svd|jsv)|([sd]?sy)?ev[drx]?|numpy|scipy|dc|dq"
)
_APPROXIMATE_WORD = re.compile(
    "rand(om(i[sz]ed)?)?|rsvd|sketch|approx(imate)?|arpack|svds|eigsh|lanczos|lobpcg|propack|irlba|power"
    "|nipals|jacobi|em|als|iterative|truncated"
)
_UNKNOWN_VALUE = "no-such-solver"


class Solver(NamedTuple):
    parameter: str
    value: str
    is_exact: bool


def _classify_value(name: str, value: str) -> Solver | None:
    """Return None for a value that may change the analysis, such as "robust" or "spearman"."""
    words = re.split("[-_]", value.lower())
    if any(map(_APPROXIMATE_WORD.fullmatch, words)):
        return Solver(name, value, False)
    return Solver(name, value, True) if all(map(_EXACT_WORD.fullmatch, words)) else None


@register_feature
class SolverChoice(DedicatedFeature):
    name = "solver_choice"
    is_extended = has_own_solver = True

    def explore(self, probe: Probe) -> list[Solver] | None:
        return [
            one for parameter in probe.list_free_parameters() for one in self._find_solvers(probe, parameter)
        ] or None

    def _find_solvers(self, probe: Probe, parameter: Parameter) -> list[Solver]:
        name, default = parameter.name, parameter.value
        # "cov" beside the default "cor" is another analysis, so the default must be a solver too.
        is_default_solver = default in (None, "auto") or (
            isinstance(default, str) and _classify_value(name, default)
        )
        if not (_USUAL_NAME.search(name) and (is_default_solver or "solver" in name)):
            return []
        values = parameter.choices or sorted(parameter.mentioned_values)
        solvers = [one for value in values if value != default and (one := _classify_value(name, value))]
        if parameter.choices or not solvers:
            return solvers

        def fit_with(value: str) -> Response:
            case = self.make_case(probe.capabilities, "probe", probe.sample, parameters={name: value})
            return probe.fit_case(case).response

        fallback, may_approximate = fit_with(_UNKNOWN_VALUE), not all(one.is_exact for one in solvers)

        def is_solver(solver: Solver) -> bool:
            """A word of the code that is no solver is treated as an unknown value is."""
            response = fit_with(solver.value)
            if failure := response.failure:
                is_same_error = fallback.failure and fallback.failure.exception_type == failure.exception_type
                return not (failure.is_deliberate or is_same_error)
            # It may reach a final `else`, which is safe to judge only if no solver is approximate.
            return not (may_approximate and solver.is_exact and _may_be_same_solver(response, fallback))

        return list(filter(is_solver, solvers))

    def generate_cases(self, capabilities: Capabilities) -> Iterator[Case]:
        for setting in self._list_settings(capabilities):
            options = ("whiten", "standardize", "weights", "share")
            yield from self.generate_ordinary_cases(capabilities, options=options, parameters=setting)
            for label, source, k in (
                ("all-small", make_ordinary_sample(12, 4), None),
                ("all-wide", make_ordinary_sample(6, 9), None),
                ("far", make_ordinary_sample(30, 4, offset=1e7), 3),
            ):
                yield self.make_case(capabilities, label, source, k=k, parameters=setting)

    def _list_settings(self, capabilities: Capabilities) -> list[dict[str, str]]:
        solvers, tolerance = capabilities.findings[self.name], capabilities.declaration.tolerance
        return [{one.parameter: one.value} for one in solvers if one.is_exact or tolerance]

    def extend_case(self, capabilities: Capabilities, case: Case) -> Iterator[Case]:
        for setting in self._list_settings(capabilities):
            yield self.add_to_case(case, parameters=setting)

    def list_not_judged(self, capabilities: Capabilities, cases: list[Case]) -> list[str]:
        """The values that only the code mentions are in no parameter's `choices`."""
        listed = {(one.name, value) for one in capabilities.parameters for value in one.choices}
        tried = {
            item for case in cases if self.name in case.options for item in case.request.parameters.items()
        }
        return [
            f"parameter {solver.parameter} = {solver.value}"
            for solver in capabilities.findings.get(self.name, ())
            if solver[:2] not in listed | tried
        ]


def _may_be_same_solver(response: Response, fallback: Response) -> bool:
    return not fallback.failure and all(
        name in fallback.outputs and are_identical(value, fallback.outputs[name])
        for name, value in response.outputs.items()
    )


@dedicated_clause(
    "solver-choice",
    "every exact solver gives the PCA, in the same conventions",
    source="Algorithm 16.1",
    budget=STANDARD_BUDGETS,
    cause="solver-path",
    accepts_refusal=lambda case, error: error.is_deliberate,
)
def check_solver_choice(context: EvaluationContext) -> Measurement:
    """Each solver that a parameter offers passes every clause, with the divisor of the default one. It may
    refuse an input with an error of its own. An approximate solver is run only if `tolerance` is declared."""
    return measure_standard_clauses(restate_fit(context))
