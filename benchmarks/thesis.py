"""Prove every known optimum, and print the thesis's Tables 3 and 4 beside ours.

    python -m benchmarks.thesis [--tables NAME ...] [--max-depth N] [--time-limit S] [--threads N]
                                [--solver {search,highs}] [--cold]

The thesis is Nijeboer (2023), on discrimination-aware decision trees as integer programs. It gave
CPLEX 30 minutes for each cell, and its trees may split on the sensitive column.
The exit status is 1 unless every known optimum is proved.
"""

import argparse
import sys
import warnings

from benchmarks import datasets
from paritree import ParitreeWarning, PreparedTable

DEPTHS = range(1, 6)

# Training accuracy at depths 1 to 5 as the thesis prints it, by (table, max_disparity), with the
# disparity in parentheses. A star is its mark for a proved optimum.
TABLE_3 = {
    ("iris", None): "0.667* | 0.960* | 0.993* | 1* | 1*",
    ("diabetes", None): "0.75* | 0.777 | 0.794 | 0.773 | 0.733",
    ("bank", None): "0.893* | 0.895 | 0.887 | 0.115 | 0.115",
}
TABLE_4 = {
    ("credit", None): "0.768* (0.083) | 0.824* (0.082) | 0.856 (0.085) | 0.912 (0.072) "
    "| 1* (0.128)",
    ("credit", 0.05): "0.720* (0.026) | 0.800* (0.046) | 0.880 (0.012) | 0.896 (0.035) "
    "| 0.960* (0.042)",
    ("heart", None): "0.764* (0.415) | 0.798* (0.204) | 0.855 (0.363) | 0.848 (0.354) "
    "| 0.842 (0.401)",
    ("heart", 0.05): "0.687* (0.016) | 0.778* (0.045) | 0.771 (0.048) | 0.838 (0.050) "
    "| 0.818 (0.047)",
    ("titanic", None): "0.779* (1.000) | 0.816* (0.919) | 0.826 (0.884) | 0.838 (0.696) "
    "| 0.798 (0.819)",
    ("titanic", 0.05): "0.622* (0.035) | 0.669 (0.047) | 0.666 (0.049) | 0.645 (0.043) "
    "| 0.596 (0.000)",
}


class Fits:
    """Fits each (table, depth, bound) once."""

    def __init__(self, **params):
        self._params, self._tables, self.results = params, {}, {}

    def result(self, table, depth, bound, **params):
        if table not in self._tables:
            X, y, sensitive = datasets.load(table)
            self._tables[table] = PreparedTable(X, y, sensitive_features=sensitive)
        key = (table, depth, bound)
        if key not in self.results:
            params = {**self._params, **params, "max_depth": depth, "max_disparity": bound}
            self.results[key] = self._tables[table].fit(split_on_sensitive=True, **params).result
        return self.results[key]


def verdict(known, result):
    if result.errors < known.errors:
        return "BETTER THAN THE REFERENCE"
    if result.lower_bound > known.errors:
        return "CONTRADICTS THE REFERENCE"
    return "proved" if result.status == "optimal" else f"NOT PROVED ({result.status})"


def prove(optima, fits):
    """Print a line for each known optimum, and return how many were proved."""
    print(f"{'table:depth:bound':<20}{'known':>7}{'errors':>8}{'bound':>7}{'seconds':>10}")
    proved = 0
    for known in optima:
        result = fits.result(known.table, known.depth, known.max_disparity)
        proved += verdict(known, result) == "proved"
        print(
            f"{known!s:<20}{known.errors:>7}{result.errors:>8}{result.lower_bound:>7}"
            f"{result.seconds:>10.3f}  {verdict(known, result)}",
            flush=True,
        )
    return proved


def print_table(title, printed, fits, depths, with_disparity, **params):
    print(f"\n{title}\n")
    print_row(["table", "bound", ""], [f"depth {depth}" for depth in depths])
    for (table, bound), cells in printed.items():
        results = [fits.result(table, depth, bound, **params) for depth in depths]
        print_row([table, str(bound or "none"), "thesis"], cells.split(" | ")[: len(depths)])
        print_row(["", "", "paritree"], [describe(result, with_disparity) for result in results])
        if any(result.solver == "highs" for result in results):
            print_row(["", "", "status"], [result.status for result in results])
            print_row(["", "", "proved_by"], [result.proved_by or "-" for result in results])
        print_row(["", "", "seconds"], [f"{result.seconds:.3f}" for result in results])


def describe(result, with_disparity):
    if result.status != "optimal":
        return f"{result.accuracy:.3f} <= {1 - result.lower_bound / result.rows:.3f}"
    return f"{result.accuracy:.3f}*" + (f" ({result.disparity:.3f})" if with_disparity else "")


def print_row(heads, cells):
    line = "".join(f"{head:<10}" for head in heads) + "".join(f"{cell:<16}" for cell in cells)
    print(line.rstrip(), flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", nargs="+", choices=datasets.NAMES, default=datasets.NAMES)
    parser.add_argument("--max-depth", type=int, default=DEPTHS[-1])
    parser.add_argument("--time-limit", type=float, default=1800, help="seconds for each fit")
    parser.add_argument(
        "--open-time-limit",
        type=float,
        default=60,
        help="seconds for a cell of the thesis's tables that has no known optimum",
    )
    parser.add_argument("--threads", type=int, default=-1)
    parser.add_argument("--solver", choices=("search", "highs"), default="search")
    parser.add_argument("--cold", action="store_true", help="HiGHS alone, without the search")
    options = parser.parse_args(arguments)
    if not datasets.OPTIMA.exists():
        parser.error(f"the known optima are not at {datasets.OPTIMA}")

    if options.cold and options.solver != "highs":
        parser.error("--cold needs --solver highs")

    solver = {"solver": options.solver, "warm_start_mip": not options.cold}
    fits = Fits(time_limit=options.time_limit, n_jobs=options.threads, **solver)
    optima = [
        known
        for known in datasets.optima()
        if known.table in options.tables and known.depth <= options.max_depth
    ]
    with warnings.catch_warnings(action="ignore", category=ParitreeWarning):
        proved = prove(optima, fits)
        for title, printed in (
            ("Table 3: accuracy", TABLE_3),
            ("Table 4: accuracy (disparity)", TABLE_4),
        ):
            if chosen := {key: row for key, row in printed.items() if key[0] in options.tables}:
                print_table(
                    title,
                    chosen,
                    fits,
                    DEPTHS[: options.max_depth],
                    with_disparity=printed is TABLE_4,
                    time_limit=min(options.time_limit, options.open_time_limit),
                )
    print("\n* proved optimal; 'a <= b' is the best tree found and the most that any can reach.")
    print("Trees that tie in accuracy may differ in disparity.")
    print(f"Proved {proved} of {len(optima)} known optima.")
    return 0 if proved == len(optima) else 1


if __name__ == "__main__":
    sys.exit(main())
