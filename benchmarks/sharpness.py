"""How far the failing line lies from sound solvers, and from a randomised one. See docs/budgets.md."""

from __future__ import annotations

from tabulate import tabulate

from tests.suite.solvers import SOUND_SOLVERS, make_harmonic_sample, measure_solver, solve_by_sketch

_INPUTS = ((3000, 256, 64), (4000, 1024, 64), (100_000, 128, 32))
_MAX_GRAM_ORDER = 4000


def main() -> None:
    rows = []
    for row_count, column_count, k in _INPUTS:
        sample = make_harmonic_sample(row_count, column_count, "float32")
        solvers = [
            solve for name, solve in SOUND_SOLVERS.items() if name != "gram" or row_count <= _MAX_GRAM_ORDER
        ]
        sound = [measure_solver(solve, sample, k) for solve in solvers]
        sketch = measure_solver(solve_by_sketch, sample, k)
        size = f"{row_count:,} × {column_count:,}, {k}"
        worst = max(one.residual for one in sound), max(one.worst_ratio for one in sound)
        rows.append([size, worst[0], sketch.failing_line, sketch.residual, worst[1], sketch.worst_ratio])
    headers = ["n × m, k", "Sound", "Failing line", "Randomised", "Worst sound ratio", "Randomised ratio"]
    print(tabulate(rows, headers, "github", floatfmt=",.1f"))


if __name__ == "__main__":
    main()
