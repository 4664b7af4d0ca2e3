"""Configuration files."""

import pytest

from pca_conformance.engine.settings import resolve_settings


def test_pyproject_names_the_candidate_and_declares_for_it_alone(project, monkeypatch):
    project.write_library(after="result['variances'] *= 1 + 1e-9")
    project.write_file(
        "pyproject.toml", '[tool.pca-conformance]\nimpl = "mylib"\nprofile = "textbook"\ntolerance = 1e-7\n'
    )
    result = project.run_pytest("conformance")
    assert result.returncode == 0
    assert "to its declared tolerance of 1e-07, textbook profile" in " ".join(result.stdout.split())
    monkeypatch.chdir(project.path)
    assert resolve_settings({"impl": "numpy"}).declared == {}


def test_a_config_file_may_be_bare_and_saved_on_windows(tmp_path):
    path = tmp_path / "pca.toml"
    path.write_bytes(b'\xef\xbb\xbfmax-rows = 9\r\nknown-failures = "known.json"\r\nvectors = "own"\r\n')
    settings = resolve_settings({"impl": "mylib", "config": path})
    assert settings.declared == {"max_rows": 9}
    assert (settings.known_failures, settings.vectors) == (tmp_path / "known.json", (tmp_path / "own",))


@pytest.mark.parametrize("text", ["max_row = 9", "profile = 'quick'", "impl = 3", "= broken"])
def test_a_bad_config_file_is_named(tmp_path, text):
    path = tmp_path / "pca.toml"
    path.write_text(text)
    with pytest.raises(ValueError, match=r"pca\.toml: "):
        resolve_settings({"impl": "mylib", "config": path})
