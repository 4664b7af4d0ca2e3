"""The cases and searches of a run, and what they leave unjudged."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pca_conformance.cases.golden import generate_golden_cases, get_corpus
from pca_conformance.cases.invalid import generate_invalid_cases
from pca_conformance.cases.large import generate_large_cases
from pca_conformance.cases.ordinary import make_ordinary_sample
from pca_conformance.cases.sizes import generate_sized_cases
from pca_conformance.cases.special import generate_special_cases
from pca_conformance.cases.variants import generate_variant_cases
from pca_conformance.clauses import CLAUSES
from pca_conformance.engine.evaluator import Evaluator
from pca_conformance.engine.search import SearchConfig
from pca_conformance.engine.settings import PROFILES, Settings
from pca_conformance.features.base import FEATURES
from pca_conformance.features.crossings import generate_feature_cases, generate_large_crossings
from pca_conformance.features.extensions import generate_extended_cases
from pca_conformance.features.pairwise import DESIGNS, generate_design_cases
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.case import Case
from pca_conformance.model.errors import CandidateError
from pca_conformance.model.outputs import OUTPUTS
from pca_vectors import Vector, load_folder


@dataclass(frozen=True, eq=False)
class Task:
    """One case or one search, and the clauses that judge it."""

    id: str
    clauses: list[str]
    case: Case | None = None
    search: SearchConfig | None = None


def select_vectors(settings: Settings) -> list[Vector]:
    is_textbook = PROFILES[settings.profile].is_textbook
    vectors = [vector for vector in get_corpus() if "textbook" in vector.tags or not is_textbook]
    ids = {vector.id for vector in get_corpus()}
    for directory in settings.vectors:
        for vector in load_folder(directory):
            if vector.id in ids:
                raise ValueError(f"{directory}: another vector already has the id {vector.id}")
            ids.add(vector.id)
            vectors.append(vector)
    return [vector for vector in vectors if not is_textbook or vector.dtype != "float32"]


def plan_tasks(
    evaluator: Evaluator, settings: Settings, vectors: list[Vector], replayed: list[Case]
) -> list[Task]:
    capabilities = evaluator.capabilities
    is_full_run = bool(capabilities.outputs) and not replayed  # with no outputs, it dies on every small input
    cases = (replayed if capabilities.outputs else []) or evaluator.failed_cases
    if is_full_run:
        cases = list(
            {case.id: case for case in (*cases, *_generate_cases(capabilities, settings, vectors))}.values()
        )
    tasks = [Task(case.id, [clause.id for clause in evaluator.list_clauses(case)], case) for case in cases]
    grade = is_full_run and not PROFILES[settings.profile].is_textbook and capabilities.declaration.grade
    tasks += _generate_searches(evaluator, settings) if is_full_run else ()
    if grade and not any(f"grade-{grade}" in task.clauses for task in tasks):
        raise CandidateError(f"grade {grade} is required, but needs all the variances of unscaled data")
    return tasks


def _generate_cases(capabilities: Capabilities, settings: Settings, vectors: list[Vector]) -> Iterator[Case]:
    for vector in vectors:
        yield from generate_golden_cases(vector, capabilities)
    profile = PROFILES[settings.profile]
    if not profile.is_textbook:
        yield from generate_variant_cases(capabilities)
        yield from generate_special_cases(capabilities, thorough=profile.has_more_sizes)
        yield from generate_feature_cases(capabilities)
        yield from generate_invalid_cases(capabilities)
        designs = {design: list(generate_design_cases(capabilities, design)) for design in DESIGNS}
        large = list(generate_large_crossings(capabilities))
        yield from (case for rows in designs.values() for _, case in rows)
        yield from generate_sized_cases(capabilities, thorough=profile.has_more_sizes)
        yield from (case for _, case in large)
        yield from generate_extended_cases(capabilities, [*designs["varied"], *large])
    if profile.has_tables:
        yield from generate_large_cases(capabilities)


def _generate_searches(evaluator: Evaluator, settings: Settings) -> Iterator[Task]:
    capabilities, profile = evaluator.capabilities, PROFILES[settings.profile]
    searches = {"search-float64": ("float64", False), "search-standardized": ("float64", True)}
    searches |= {} if profile.is_textbook else {"search-float32": ("float32", False)}
    for name, (dtype, standardize) in searches.items():
        if dtype in capabilities.declaration.dtypes:
            source = make_ordinary_sample(9, 4, dtype)
            source = source.standardized if standardize else source
            typical_cases = [
                capabilities.make_case(name, source, k, fit_transform=True, whiten=whiten)
                for k in (None, 1)
                for whiten in {False, "whiten" in capabilities.options}
            ]
            clauses = [
                clause.id
                for clause in CLAUSES.values()
                if (clause.textbook or not profile.is_textbook)
                and any(clause.applies(case, capabilities) for case in typical_cases)
            ]
            config = SearchConfig(
                name, dtype, standardize, profile.is_textbook, profile.example_count, settings.seed
            )
            yield Task(name, clauses, search=config)


def list_not_judged(capabilities: Capabilities, tasks: Sequence[Task]) -> list[str]:
    """List the outputs that no planned clause reads, and the options that no planned case uses."""
    clause_ids = {clause for task in tasks for clause in task.clauses}
    read = {name for clause in clause_ids for name in CLAUSES[clause].requires}
    read |= {name for name, output in OUTPUTS.items() if output.judged_with in read}
    if not capabilities.outputs & {"variances", "deviations"}:
        read.add("singular_values")
    used = {name for task in tasks if task.case for name in task.case.options}
    outputs = [OUTPUTS[name].call or name for name in OUTPUTS if name in capabilities.outputs - read]
    cases = [task.case for task in tasks if task.case]
    others = [name for feature in FEATURES.values() for name in feature.list_not_judged(capabilities, cases)]
    return [*outputs, *(f"option {name}" for name in sorted(capabilities.options - used)), *others]
