import hashlib
import json
from itertools import combinations, product

import numpy as np
import pytest

from pca_conformance.engine.run import Run
from pca_conformance.engine.settings import Settings
from pca_conformance.features import FEATURES
from pca_conformance.features.conditions import is_feasible
from pca_conformance.features.pairwise import DESIGNS, generate_design_cases, list_rows
from pca_conformance.model.capabilities import Capabilities
from pca_conformance.model.declaration import LAYOUTS, Declaration
from pca_conformance.model.options import INPUT_FORMS
from pca_conformance.numerics.arrays import convert_to_numpy
from pca_conformance.reports.saved_cases import encode_case, read_case

CROSSED = [name for name, feature in FEATURES.items() if feature.is_crossed]
OUTPUTS = frozenset({"components", "new_scores", "fit_scores"})


def list_cases(options=(), outputs=OUTPUTS, design="pairwise", **declared):
    capabilities = Capabilities(Declaration(**declared), outputs, frozenset(options))
    return [case for _, case in generate_design_cases(capabilities, design)]


def list_pairs(rows):
    return {frozenset(pair) for row in rows for pair in combinations(row.items(), 2)}


@pytest.mark.parametrize("design", ["pairwise", "varied"])
def test_every_feasible_pair_occurs(design):
    options = [*CROSSED, "solver-svd"]
    levels = [
        [(name, value) for value in values] for name, values in {**DESIGNS[design], "option": options}.items()
    ]
    pairs = [pair for factors in combinations(levels, 2) for pair in product(*factors)]
    feasible = {frozenset(pair) for pair in pairs if is_feasible(*pair)}
    assert list_pairs(row for option in ("", *options) for row in list_rows(design, option)) == feasible
    assert len(feasible) > 0.9 * len(pairs)


def test_a_case_meets_the_conditions_of_its_row():
    for row, case in zip(list_rows("pairwise", ""), list_cases(), strict=True):
        job = case.make_job()
        assert (job.data.dtype, job.form) == (row["dtype"], row["layout"])
        assert job.request.fit_transform == bool(row["entry"])
        if row["new_rows"] == "new-same-shape":
            assert job.new_rows.shape == job.data.shape
        else:
            assert job.new_rows.dtype == (row["new_rows"].removeprefix("new-") or row["dtype"])
        earlier = job.request.prefit_data if "refit" in row["history"] else job.interleaved_fit_data
        assert (earlier is not None) == bool(row["history"])
        assert earlier is None or earlier.dtype != job.data.dtype or not np.array_equal(earlier, job.data)


def test_ids_and_data_are_permanent():
    """Known-failures files store the ids."""
    cases = list_cases(["standardize", "whiten", "share", "weights", "sparse", "frame", "batches"])
    assert len({case.id for case in cases}) == len(cases)
    digest = hashlib.sha256(b"".join(case.id.encode() + case.sample.data.tobytes() for case in cases))
    assert digest.hexdigest()[:16] == "734767c27d7a62a2"


def test_ids_do_not_depend_on_the_candidate():
    every_id = [case.id for case in list_cases(CROSSED)]
    limited = list_cases(["sparse"], frozenset({"scores"}), without=LAYOUTS, dtypes=["float64"], k="full")
    expected = [name for name in every_id if name.rpartition("+")[2] not in set(CROSSED) - {"sparse"}]
    assert [case.id for case in limited] == expected
    assert not any(INPUT_FORMS[case.form].layouts for case in limited)


@pytest.mark.parametrize("name", [name for name, form in INPUT_FORMS.items() if form.layouts])
def test_a_snippet_makes_the_same_kind_of_layout(name):
    data = np.arange(20.0).reshape(5, 4)
    namespace = {"np": np, "X": data.copy()}
    exec(INPUT_FORMS[name].source, namespace)
    arrays = INPUT_FORMS[name].convert(data.copy()), namespace["X"]
    first, second = (
        (X.flags.forc, X.flags.writeable, X.dtype, np.sign(X.strides).tolist(), np.abs(X.strides).argmin())
        for X in arrays
    )
    assert first == second
    assert all(np.array_equal(X, data) for X in arrays)


def test_a_saved_case_keeps_its_new_rows(tmp_path):
    for level in ("new-float32", "new-same-shape"):
        case = next(case for case in list_cases() if level in case.id and "wide" in case.id)
        (tmp_path / "case.json").write_text(json.dumps(encode_case(case)))
        np.testing.assert_array_equal(
            read_case(tmp_path / "case.json").make_job().new_rows, case.make_job().new_rows, strict=True
        )


@pytest.mark.parametrize("declared", [{}, {"standardize": True}])
def test_a_sample_knows_of_its_constant_columns_before_it_is_loaded(declared):
    for design in DESIGNS:
        for case in list_cases(CROSSED, design=design, **declared):
            data = case.sample.data
            assert (data == data[0]).all(axis=0).any() == case.sample.has_constant_column, case.id
            assert not (case.sample.has_constant_column and case.sample.standardize), case.id


def test_every_two_and_three_options_meet_both_entry_points():
    cases = list_cases(["standardize", "whiten", "weights", "sparse"], design="combined")
    used = {(tuple(case.options), case.request.fit_transform) for case in cases}
    groups = [
        one for size in (2, 3) for one in combinations(("standardize", "whiten", "weights", "sparse"), size)
    ]
    assert used == set(product(groups, (False, True)))


@pytest.mark.parametrize(
    "name", [name for name in INPUT_FORMS if name.startswith(("frame", "c", "lil", "dok", "bsr"))]
)
def test_a_form_and_its_snippet_keep_the_values(name):
    data = np.column_stack([np.arange(6) % 2, np.arange(6) * 3, np.arange(6) / 4 - 1, np.arange(6) / 7])
    namespace = {"np": np, "X": data.copy()}
    exec(INPUT_FORMS[name].source, namespace)
    converted, shown = INPUT_FORMS[name].convert(data.copy()), namespace["X"]
    assert type(converted) is type(shown)
    assert list(getattr(converted, "dtypes", ())) == list(getattr(shown, "dtypes", ()))
    assert all(np.array_equal(convert_to_numpy(X), data) for X in (converted, shown))


@pytest.mark.parametrize(
    "prefix",
    ["whole-bool", "refused-batch", "ordinary-small+whiten+refit-switched", "ordinary-small+numpy-k"],
)
def test_a_saved_case_keeps_its_request(prefix, tmp_path):
    with Run("sklearn:incremental", Settings(in_process=True)) as run:
        case = [task.case for task in run.tasks if task.id.startswith(prefix)][-1]
    (tmp_path / "case.json").write_text(json.dumps(encode_case(case)))
    saved = read_case(tmp_path / "case.json")
    np.testing.assert_equal(vars(saved.request), vars(case.request))
    np.testing.assert_array_equal(saved.sample.data, case.sample.data, strict=True)


def test_an_adapter_gets_no_earlier_fit_that_it_may_refuse():
    earlier = [case.request.prefit_data for case in list_cases(["standardize"], design="varied")]
    assert any(data is not None for data in earlier)
    assert not any((data == data[0]).all(axis=0).any() for data in earlier if data is not None)
