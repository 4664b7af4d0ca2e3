"""Judge each library in its tox environment, then write docs/scoreboard.md and docs/scoreboard/."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from pca_conformance.reports.comparison import compare_reports, format_markdown
from pca_conformance.reports.model import Report
from pca_vectors.output_files import check_output_paths, write_files
from scoreboard.libraries import BY_NAME, OLD_SKLEARN, ROOT, SKLEARN
from scoreboard.pages import COMPARISON_PATH, format_pages


def write_comparison(report_directory: Path) -> None:
    """Store the changes between two versions of scikit-learn, if both reports exist."""
    paths = [library.get_report_path(report_directory, "sklearn") for library in (OLD_SKLEARN, SKLEARN)]
    if all(path.exists() for path in paths):
        old, new = map(Report.read, paths)
        table = format_markdown(compare_reports([old, new])[-1:]).partition("\n\n")[2]
        heading = (
            f"## Two versions\n\nThe changes from {old.candidate.version} to {new.candidate.version}, as "
            f"`pca-conformance compare` prints them, under version {new.suite_version} of the suite.\n\n"
        )
        write_files([(COMPARISON_PATH, heading + table)])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scoreboard", description=__doc__)
    parser.add_argument(
        "libraries", nargs="*", metavar="LIBRARY", help=f"default: all of {', '.join(BY_NAME)}"
    )
    parser.add_argument(
        "--workdir", type=Path, default=ROOT / ".tox", help="where environments and reports are kept"
    )
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument(
        "--reuse-reports", action="store_true", help="explain the last runs again, without judging"
    )
    modes.add_argument("--page-only", action="store_true", help="write the pages from the stored results")
    arguments = parser.parse_args()
    for name in arguments.libraries:
        if name not in BY_NAME:
            parser.error(f"there is no library {name!r}; choose from {', '.join(BY_NAME)}")
    status = 0
    try:
        if not arguments.page_only:
            workdir, environments = arguments.workdir.resolve(), ",".join(arguments.libraries or BY_NAME)
            tox = [sys.executable, "-m", "tox", "run", "--workdir", str(workdir), "-e", environments]
            status = subprocess.call(tox + ["--", "--reuse-reports"] * arguments.reuse_reports, cwd=ROOT)
            write_comparison(workdir / "reports")
        pages = format_pages()
        check_output_paths(pages)
        write_files(pages.items())
    except (ValueError, OSError) as error:
        sys.exit(f"scoreboard: {error}")
    print("Wrote docs/scoreboard.md and docs/scoreboard/.")
    if status:
        print("Some libraries were not judged, or not fully explained: see above.", file=sys.stderr)
    return 1 if status else 0


if __name__ == "__main__":
    sys.exit(main())
