"""Suggests the conventions that discovery may not infer, since they look like faults.

A suggestion is made only if the candidate's result, read that other way, passes every clause.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import Any

import numpy as np

from pca_conformance.clauses.context import EvaluationContext
from pca_conformance.clauses.evaluation import evaluate_clauses
from pca_conformance.clauses.registry import CLAUSES
from pca_conformance.discovery.matching import Matcher
from pca_conformance.discovery.roles import Role, RoleAssigner
from pca_conformance.execution.survey import Slot, Survey
from pca_conformance.model.attribute_paths import AttributePath
from pca_conformance.model.capabilities import Capabilities, Convention, get_mode
from pca_conformance.model.declaration import DIVISORS, LOADINGS, Declaration
from pca_conformance.model.outputs import OUTPUTS
from pca_conformance.model.sample import Sample

Outputs = dict[str, np.ndarray]
_SCORES = ("scores", "new_scores", "single_scores")
_TABLES = ("components", "loadings", *_SCORES, "restored")
_SHARES = ("ratios", "cumulative_ratios")
_LISTS = ("variances", "deviations", "singular_values", "ratios")


@dataclass(frozen=True)
class Interpretation:
    """Another way to read a result."""

    advice: str
    declared: dict[str, Any] = field(default_factory=dict)
    outputs: Callable[[Outputs], Outputs] = dict
    sample: Callable[[Sample], Sample] | None = None  # the input that the candidate seems to have seen


def _map_outputs(
    names: tuple[str, ...], change: Callable[[np.ndarray], np.ndarray]
) -> Callable[[Outputs], Outputs]:
    return lambda outputs: {
        name: change(value) if name in names else value for name, value in outputs.items()
    }


def _make_reassignment(name: str, role: Role, declared: Declaration) -> Interpretation:
    if role.output != name:
        return Interpretation(
            f"The {name} are {role.output.replace('_', ' ')}: return them as {role.output}.",
            outputs=lambda outputs: {role.output if key == name else key: outputs[key] for key in outputs},
        )
    if role.path.is_percent:
        advice = "The shares are percentages: divide them by 100."
        return Interpretation(advice, outputs=_map_outputs(_SHARES, lambda value: value / 100))
    if name == "scores":
        advice = "The scores are transposed: return one row for each observation."
        return Interpretation(advice, outputs=_map_outputs(_SCORES, np.transpose))
    advice = (
        f'The axes are transposed: declare axes = "{"rows" if declared.axes == "columns" else "columns"}".'
    )
    return Interpretation(advice, outputs=_map_outputs(("components", "loadings"), np.transpose))


def _list_reassignments(context: EvaluationContext) -> list[Interpretation]:
    """Let discovery identify each output as if it had no name."""
    case, declared = context.case, context.capabilities.declaration
    outputs = {name: value for name, value in context.response.outputs.items() if OUTPUTS[name].is_core}
    survey = Survey(slots=[Slot((name,), "", "returned", value) for name, value in outputs.items()])
    found = {}
    for standardize in {case.sample.standardize, True}:
        matcher = Matcher(case.sample, case.request.k or 1, standardize)
        assigner = RoleAssigner(survey, matcher, Declaration(), {})
        for name, slot in zip(outputs, survey.slots, strict=True):
            roles = sorted(assigner.list_roles(slot), key=lambda role: (role.distance, role.output != name))
            if roles and (roles[0].output, roles[0].path) != (name, AttributePath((name,))):
                interpretation = _make_reassignment(name, roles[0], declared)
                found[interpretation.advice] = interpretation
    return list(found.values())


def _reverse_components(outputs: Outputs) -> Outputs:
    return _map_outputs(_SCORES, lambda value: value[..., ::-1])(
        _map_outputs(("components", "loadings", *_LISTS), lambda value: value[::-1])(outputs)
    )


def _read_by_columns(sample: Sample) -> Sample:
    return Sample.from_array(
        sample.data.ravel().reshape(sample.shape, order="F"), standardize=sample.standardize
    )


def _list_interpretations(capabilities: Capabilities) -> list[Interpretation]:
    declared = capabilities.declaration
    by_columns = declared.axes == "columns"
    sent_transposed = ("components", "loadings") * by_columns + _SCORES * (declared.observations == "columns")

    def refill_by_columns(outputs: Outputs) -> Outputs:
        def refill_array(value: np.ndarray, transposed: bool) -> np.ndarray:
            return (
                refill_array(value.T, False).T
                if transposed
                else value.ravel().reshape(value.shape, order="F")
            )

        return {
            name: refill_array(value, name in sent_transposed) if name in _TABLES else value
            for name, value in outputs.items()
        }

    interpretations = [
        Interpretation(
            "Matrices come back column by column: send their entries row by row.", outputs=refill_by_columns
        ),
        Interpretation("The components come smallest first: reverse them.", outputs=_reverse_components),
        *(
            Interpretation(f'The scores are {kind}: declare scores = "{kind}".', {"scores": kind})
            for kind in ("centred", "uncentred", "unit-norm", "whitened")
            if kind != declared.scores
        ),
        Interpretation(
            'It works in single precision: declare precision = "float32".', {"precision": "float32"}
        ),
        Interpretation(
            "It standardises the columns: declare standardize = true.",
            sample=lambda sample: sample.standardized,
        ),
    ]
    if not declared.takes_matrix_only:
        other = "rows" if declared.observations == "columns" else "columns"
        interpretations += [
            Interpretation(
                "The input is read column by column: its entries are sent row by row.",
                sample=_read_by_columns,
            ),
            Interpretation(
                f'It takes observations as {other}: declare observations = "{other}".',
                sample=lambda sample: Sample.from_array(sample.data.T),
            ),
        ]
    return interpretations


def _generate_conventions(capabilities: Capabilities, sample: Sample) -> Iterator[Convention]:
    """Those that were inferred from a mistranslated answer mean nothing, so all are tried."""
    scalers = DIVISORS[:2] if sample.standardize else DIVISORS[:1]
    loadings = LOADINGS if "loadings" in capabilities.outputs else LOADINGS[:1]
    for divisor, scaler, kind in product(DIVISORS, scalers, loadings):
        yield Convention(divisor, scaler, None, kind)


def _find_passing_convention(
    context: EvaluationContext, interpretations: tuple[Interpretation, ...]
) -> Convention | None:
    sample, outputs = context.case.sample, context.response.outputs
    declaration = context.capabilities.declaration
    for interpretation in interpretations:
        if interpretation.sample:  # the new rows were made for another input
            sample = interpretation.sample(sample)
            outputs = {name: value for name, value in outputs.items() if name not in _TABLES[3:]}
        outputs, declaration = interpretation.outputs(outputs), declaration.merge(interpretation.declared)
    case = dataclasses.replace(context.case, sample=sample)
    response = dataclasses.replace(context.response, outputs=outputs)
    for convention in _generate_conventions(context.capabilities, sample):
        capabilities = dataclasses.replace(
            context.capabilities,
            declaration=declaration,
            outputs=frozenset(outputs),
            conventions={get_mode(case): convention},
        )
        reread = EvaluationContext(case, response, capabilities, context.fit_case)
        if not reread.has_valid_outputs:
            return None
        gate, *clauses = (clause for clause in CLAUSES.values() if clause.applies(case, capabilities))
        if not any(evaluate_clauses(reread, [gate, clause])[clause.id].failed for clause in clauses):
            return convention
    return None


def suggest_corrections(context: EvaluationContext) -> list[str]:
    """Try other interpretations of a wrong result, alone and in pairs."""
    declared = context.capabilities.declaration
    keys = ["divisor", "scaler_divisor"] if context.case.sample.standardize else ["divisor"]
    keys += ["loadings"] * ("loadings" in context.response.outputs)
    choices = [*_list_reassignments(context), *_list_interpretations(context.capabilities)]
    for count in range(3):
        for interpretations in combinations(choices, count):
            if convention := _find_passing_convention(context, interpretations):
                return [interpretation.advice for interpretation in interpretations] + [
                    f'The declared {key} does not fit: declare {key} = "{getattr(convention, key)}".'
                    for key in keys
                    if getattr(declared, key) not in (None, getattr(convention, key))
                ]
    return []
