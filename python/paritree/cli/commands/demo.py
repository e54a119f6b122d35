"""`paritree demo`."""

import argparse
import gzip

from paritree.auditing.proxies import find_proxies
from paritree.cli.console import DONE, INTERRUPTED, notice, print_result
from paritree.cli.flags import whole
from paritree.cli.outputs import check_outputs
from paritree.cli.solving import fit_rows
from paritree.cli.summary import describe_cost, describe_model
from paritree.cli.training import Rows
from paritree.fitting.settings import Settings
from paritree.io import read_table
from paritree.io.adult import ADULT_CREDIT, ADULT_PATH
from paritree.model.atomic import write_atomically

_BOUND = 0.05
_NOT_FEATURES = ("income", "sex", "fnlwgt")  # the last is a survey weight


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--depth", type=whole(0), default=3, metavar="N", help="(default: 3)")
    add("--save-data", metavar="FILE", help="only write the table, as CSV")


def run(args: argparse.Namespace) -> int:
    if args.save_data is not None:
        check_outputs({"--save-data": args.save_data})
        write_atomically(args.save_data, gzip.decompress(ADULT_PATH.read_bytes()))
        notice(f"Wrote {args.save_data}: {ADULT_CREDIT}.")
        return DONE
    fits = {
        "With no bound": Settings(max_depth=args.depth),
        f"With the rates of women and men at most {_BOUND} apart": Settings(
            max_depth=args.depth, max_disparity=_BOUND
        ),
    }
    table = read_table(ADULT_PATH)
    features = table.features([name for name in table.sheet.columns if name not in _NOT_FEATURES])
    rows = Rows(
        features, table.categories("income", labels=True), {"sex": table.categories("sex")}, None
    )
    print_result(
        f"Who earns over $50K? The best tree of depth {args.depth} for {len(table.sheet):,} "
        f"people, never shown their sex.\nData: {ADULT_CREDIT}."
    )
    results = []
    for title, settings in fits.items():
        print_result(f"\n{title}\n{'=' * len(title)}")
        model, interrupted = fit_rows(rows, settings)
        print_result(describe_model(model, find_proxies(model.tree)))
        if interrupted:
            return INTERRUPTED
        results.append(model.result)
    free, fair = results
    print_result(
        f"\n{describe_cost(fair, free)}\n\nOn a file of your own:\n"
        f"  paritree fit FILE --target COL --sensitive COL --max-disparity {_BOUND}"
    )
    return DONE
