import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_is_small_and_a_correct_library_conforms_under_it(project, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", str(site)]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = site.glob("*.whl")
    assert wheel.stat().st_size < 5_000_000
    zipfile.ZipFile(wheel).extractall(site)
    project.write_library(extra=f"import pca_conformance; assert {str(site)!r} in pca_conformance.__file__")
    environment = os.environ | {"PYTHONPATH": str(site)}
    result = project.run_module("pytest", "conformance", "--impl=mylib", isolated=False, env=environment)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "CONFORMS: mylib, default profile" in result.stdout
