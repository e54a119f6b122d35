"""`paritree demo`."""

import gzip
from dataclasses import dataclass, replace
from typing import Any

from paritree.auditing.proxies import find_proxies
from paritree.cli.console import DONE, INTERRUPTED, notice, print_result
from paritree.cli.declaring import Flags, flag
from paritree.cli.outputs import check_outputs
from paritree.cli.solving import solve_live
from paritree.cli.summary import describe_cost, describe_model
from paritree.cli.values import whole
from paritree.fitting.fit import fit
from paritree.fitting.settings import Settings
from paritree.io import read_table
from paritree.io.adult import ADULT_CREDIT, ADULT_PATH
from paritree.model.atomic import write_atomically
from paritree.problem.cases import Cases

_BOUND = 0.05
# A reviewer would accept no split on a protected trait, on husband or wife, or on a survey weight.
_NOT_FEATURES = (
    "income",
    "sex",
    "race",
    "native-country",
    "relationship",
    "marital-status",
    "fnlwgt",
    "education",
    "age",
)
_STEPS = {"education-num": 1, "hours-per-week": 5, "capital-gain": 1000, "capital-loss": 500}
_SHAPE: dict[str, Any] = {
    "pos_label": ">50K",
    "min_samples_leaf": 0.01,
    "monotonic_cst": dict.fromkeys(_STEPS, 1),
    "thresholds": _STEPS,
}


@dataclass(frozen=True, kw_only=True)
class Command(Flags):
    depth: int = flag("N", "(default: 3)", 3, type=whole(0))
    save_data: str | None = flag("FILE", "only write the table, as CSV")


def run(flags: Command) -> int:
    if flags.save_data is not None:
        check_outputs({"--save-data": flags.save_data})
        write_atomically(flags.save_data, gzip.decompress(ADULT_PATH.read_bytes()))
        notice(f"Wrote {flags.save_data}: {ADULT_CREDIT}.")
        return DONE
    fits = {
        "With no bound": (free := Settings(max_depth=flags.depth, **_SHAPE)),
        f"With the rates of women and men at most {_BOUND} apart": replace(
            free, max_disparity=_BOUND
        ),
    }
    table = read_table(ADULT_PATH)
    features = table.features([name for name in table.sheet.columns if name not in _NOT_FEATURES])
    labels = table.categories("income", labels=True)
    rows = Cases(features, labels, sensitive_features={"sex": table.categories("sex")})
    print_result(
        f"Who earns over $50K? The best tree of depth {flags.depth} for {len(table.sheet):,} "
        "people, never shown their sex.\nIts thresholds are round, and more schooling, hours or "
        f"capital never turns a yes into a no.\nData: {ADULT_CREDIT}."
    )
    results = []
    for title, settings in fits.items():
        print_result(f"\n{title}\n{'=' * len(title)}")
        model, interrupted = solve_live(fit, rows, settings)
        print_result(describe_model(model, find_proxies(model.tree)))
        if interrupted:
            return INTERRUPTED
        results.append(model.result)
    print_result(
        f"\n{describe_cost(results[1], results[0])}\n\nOn a file of your own:\n"
        f"  paritree fit FILE --target COL --sensitive COL --max-disparity {_BOUND}"
    )
    return DONE
