"""Hypothesis looks for the largest error ÷ budget, and shrinks what fails."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import hypothesis
from hypothesis import Phase, strategies

from pca_conformance.cases import generated
from pca_conformance.cases.generated import DataParameters
from pca_conformance.engine.evaluator import Evaluation, Evaluator
from pca_conformance.model.case import Case
from pca_conformance.model.checks import CaseSummary, Check
from pca_conformance.numerics.accuracy import suppress_warnings
from pca_conformance.reports.known_failures import Baseline

_MAX_SHRINKING_FITS = 80
_OUTCOME_RANKS = {"pass": 2, "uninformative": 1}


@dataclass(frozen=True)
class SearchConfig:
    """The inputs of one search."""

    id: str
    dtype: str
    standardize: bool
    textbook: bool
    example_count: int
    seed: int


class _CauseFoundError(Exception):
    pass


class Search:
    def __init__(self, evaluator: Evaluator, config: SearchConfig, baseline: Baseline) -> None:
        self._evaluator, self._config, self._baseline = evaluator, config, baseline
        self._evaluations: dict[DataParameters, Evaluation | None] = {}
        self._predicted: list[DataParameters] = []

    def run(self) -> tuple[list[Check], dict[str, CaseSummary]]:
        """For each clause, its smallest failure with each cause, or else its worst pass."""
        with suppress_warnings():
            # Exploring never stops at a failure, so what it finds does not depend on what is known.
            self._run_hypothesis(self._explore, shrink=False)
            found = {
                key: (parameters, check)
                for parameters in self._evaluations
                for key, check in self._get_failures(parameters).items()
            }
            examples = {
                cause: parameters
                for (_, cause), (parameters, check) in found.items()
                if not self._baseline.covers_searched(check)
            }
            for cause in sorted(examples):
                if not self._belongs_to_plain_search(cause, examples[cause]):
                    self._shrink(cause)
        return self._summarize(set(found))

    def _belongs_to_plain_search(self, cause: str, parameters: DataParameters) -> bool:
        """A report shows one example of a cause, so only the simplest search that has it shrinks it."""
        config = dataclasses.replace(self._config, dtype="float64", standardize=False)
        plain = Search(self._evaluator, config, self._baseline)
        return config != self._config and cause in {found for _, found in plain._get_failures(parameters)}

    def _explore(self, parameters: DataParameters) -> None:
        if (count := self._evaluator.prefetch_worker_count) and parameters not in self._evaluations:
            if parameters not in self._predicted:
                self._predicted = self._predict_examples()
            upcoming = [one for one in self._predicted if one not in self._evaluations][:count]
            self._evaluator.prefetch_cases(filter(None, map(self._make_case, upcoming)))
        self._target_worst_ratio(parameters)

    def _predict_examples(self) -> list[DataParameters]:
        """Repeat the search with no fits, as if no further example were worse than those evaluated."""
        predicted: dict[DataParameters, None] = {}

        def record_example(parameters: DataParameters) -> None:
            if parameters in self._evaluations:
                self._target_worst_ratio(parameters)
            else:
                predicted[parameters] = None
                hypothesis.target(0.0)

        self._run_hypothesis(record_example, shrink=False)
        return list(predicted)

    def _evaluate(self, parameters: DataParameters) -> Evaluation | None:
        if parameters not in self._evaluations:
            case = self._make_case(parameters)
            self._evaluations[parameters] = self._evaluator.evaluate(case) if case else None
        return self._evaluations[parameters]

    def _make_case(self, parameters: DataParameters) -> Case | None:
        config, capabilities = self._config, self._evaluator.capabilities
        sample = generated.make_sample(parameters, config.dtype, config.standardize, config.textbook)
        if sample.has_constant_column and (
            sample.standardize or capabilities.declaration.always_standardizes
        ):
            return None
        solvers = capabilities.solvers
        case = capabilities.make_case(
            f"{config.id}-{zlib.crc32(bytes(parameters)):08x}",
            sample,
            max(1, sample.max_component_count - parameters.omitted_count),
            whiten=parameters.option == 3 and "whiten" in capabilities.options,
            fit_transform=parameters.option == 2 and "fit_scores" in capabilities.outputs,
            solver=solvers[parameters.seed % len(solvers)] if solvers else None,
        )
        return None if capabilities.get_exceeded_limit(case) else case

    def _get_failures(self, parameters: DataParameters) -> dict[tuple[str, str], Check]:
        evaluation = self._evaluate(parameters)
        checks = evaluation.checks.values() if evaluation else ()
        return {(check.clause, check.cause.id): check for check in checks if check.cause}

    def _target_worst_ratio(self, parameters: DataParameters) -> None:
        evaluation = self._evaluate(parameters)
        checks = evaluation.checks.values() if evaluation else ()
        ratio = max((check.ratio or 0 for check in checks if check.outcome in ("pass", "fail")), default=0)
        hypothesis.target(math.log1p(min(ratio, 1e30)))

    def _shrink(self, cause: str) -> None:
        limit = len(self._evaluations) + _MAX_SHRINKING_FITS

        def fail_on_cause(parameters: DataParameters) -> None:
            # The same seed and the same targets lead back to the failure, through cached answers.
            if parameters in self._evaluations or len(self._evaluations) < limit:
                self._target_worst_ratio(parameters)
                if any(found == cause for _, found in self._get_failures(parameters)):
                    raise _CauseFoundError

        with contextlib.suppress(_CauseFoundError):
            self._run_hypothesis(fail_on_cause, shrink=True)

    def _run_hypothesis(self, test: Callable[[DataParameters], None], shrink: bool) -> None:
        config = self._config
        settings = hypothesis.settings(
            hypothesis.settings.get_profile("default"),
            max_examples=config.example_count,
            phases=[Phase.generate, Phase.target, *[Phase.shrink] * shrink],
            derandomize=False,
            database=None,
            deadline=None,
            print_blob=False,
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )

        @hypothesis.seed(f"{config.id} {config.seed}")
        @settings
        @hypothesis.given(
            _make_strategy(generated.TEXTBOOK_BIT_WIDTHS if config.textbook else generated.BIT_WIDTHS)
        )
        def run_search(parameters: DataParameters) -> None:
            test(parameters)

        run_search()

    def _summarize(self, found: set[tuple[str, str]]) -> tuple[list[Check], dict[str, CaseSummary]]:
        def get_size(parameters: DataParameters) -> tuple[int, DataParameters]:
            evaluation = self._evaluations[parameters]
            return (
                evaluation.summary.row_count * evaluation.summary.column_count if evaluation else 0,
                parameters,
            )

        failures: dict[tuple[str, str], Check] = {}
        others: dict[str, Check] = {}
        summaries: dict[str, CaseSummary] = {}
        for parameters in sorted(self._evaluations, key=get_size):
            evaluation = self._evaluations[parameters]
            for check in evaluation.checks.values() if evaluation else ():
                assert evaluation
                summaries[check.case] = dataclasses.replace(evaluation.summary, search=self._config.id)
                if check.cause and (key := (check.clause, check.cause.id)) in found:
                    failures.setdefault(key, check)
                elif not check.failed:
                    others[check.clause] = max(others.get(check.clause, check), check, key=_rank_check)
        failed = {clause for clause, _ in failures}
        checks = [*failures.values(), *(check for clause, check in others.items() if clause not in failed)]
        return [dataclasses.replace(check) for check in checks], {
            check.case: summaries[check.case] for check in checks
        }


def _rank_check(check: Check) -> tuple[bool, int, float]:
    return check.outcome == "below-grade", _OUTCOME_RANKS.get(check.outcome, 0), check.ratio or 0


def _make_strategy(widths: DataParameters) -> strategies.SearchStrategy[DataParameters]:
    """Drawn bit by bit. Hypothesis mixes constants from imported modules into the numbers that it draws,
    so only booleans come out the same whatever else is loaded."""

    def assemble_parameters(bits: tuple[bool, ...]) -> DataParameters:
        stream = iter(bits)
        return DataParameters(
            *(sum(next(stream) << index for index in reversed(range(width))) for width in widths)
        )

    return strategies.tuples(*[strategies.booleans()] * sum(widths)).map(assemble_parameters)
