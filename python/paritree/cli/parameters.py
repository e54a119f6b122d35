"""The estimator's parameters as flags."""

import argparse
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from paritree.cli.console import notice
from paritree.cli.flags import add_selection_flag, number, open_share, share, whole
from paritree.cli.policy import add_column_flags, add_policy_flag, as_words, read_policy
from paritree.cli.reading import find_label
from paritree.data import describe_value
from paritree.fitting.settings import Settings
from paritree.io.text import listed, shown
from paritree.problem.rates import COMPARED_RATES

_CONNECT_SECONDS = 10
# The parameters whose flag's value is passed on as it is.
_AS_GIVEN = (
    "fairness",
    "max_disparity",
    "min_ratio",
    "confidence",
    "max_leaf_nodes",
    "min_samples_leaf",
    "score_depth",
    "weight_kind",
    "leaf_penalty",
    "solver",
    "warm_start_mip",
    "time_limit",
    "memory_limit",
    "verbose",
)


def _seconds(text: str) -> float:
    return math.inf if text.lower() in ("none", "inf") else number(text)


def _depth(text: str) -> float:
    return math.inf if text.lower() == "none" else whole(0)(text)


def _leaf_size(text: str) -> float:
    return whole(1)(text) if text.isdecimal() else open_share(text)


def add_bound_flags(group: Any) -> None:
    add_policy_flag(group)
    add = group.add_argument
    add("--max-disparity", type=share, metavar="E", help="the largest gap between groups' rates")
    add("--min-ratio", type=share, metavar="R", help="the least ratio of their rates, such as 0.8")
    add(
        "--fairness",
        type=lambda text: text.replace("-", "_"),
        choices=COMPARED_RATES,
        metavar="NAME",
        help=f"the rates compared: {', '.join(COMPARED_RATES)} (default: the first)",
    )
    add_selection_flag(group, "overall")


def add_parameter_flags(parser: argparse.ArgumentParser, depth: int = 3) -> None:
    group = parser.add_argument_group("the tree")
    add = group.add_argument
    add(
        "--depth",
        type=_depth,
        metavar="N",
        help=f"splits on the longest path, or 'none' (default: {depth})",
    )
    parser.set_defaults(default_depth=depth)
    add("--max-leaf-nodes", type=whole(1), metavar="N", help="the most leaves")
    add_bound_flags(group)
    add(
        "--confidence",
        type=open_share,
        metavar="P",
        help="make the bounds hold on new data with this probability",
    )
    add(
        "--class-weight",
        action="append",
        metavar="LABEL=COST",
        help="the cost of deciding a label wrongly, or 'balanced'",
    )
    add("--min-samples-leaf", type=_leaf_size, metavar="N", help="a leaf's fewest rows, or share")
    add_column_flags(group)
    add("--score-depth", type=whole(0), metavar="N", help="grow the leaves on, for scores alone")
    add("--leaf-penalty", type=number, metavar="X", help="the accuracy that a split must gain")
    add = parser.add_argument_group("solving").add_argument
    add("--solver", choices=("search", "highs"), help="(default: search)")
    add(
        "--warm-start-mip",
        action=argparse.BooleanOptionalAction,
        help="start HiGHS from the search's tree (default: yes)",
    )
    add("--time-limit", type=_seconds, metavar="S", help="seconds, or 'none' (default: 60)")
    add("--memory-limit", type=number, metavar="MB", help="(default: half of the machine's)")
    add("--threads", type=int, metavar="N", help="(default: every core)")
    add("--scheduler", metavar="ADDRESS", help="run the search on this Dask cluster")
    add("--seed", type=whole(0), metavar="N", help="for --holdout, --cv and --confidence")
    add("--verbose", action="store_true", help="log the progress, and HiGHS's own lines")


def read_settings(args: argparse.Namespace) -> Settings:
    """The parameters that need no data, checked before a large file is read.

    Those of the policy that name labels or columns are added to the flags in `args`.
    """
    policy = read_policy(args.policy)
    args.cost = policy.pop("costs", {}) | dict(args.cost)
    args.positive = args.positive or as_words(policy.pop("pos_label", None)) or None
    args.categorical = args.categorical or as_words(policy.pop("categorical_features", None))
    if isinstance(costs := policy.pop("class_weight", None), dict):
        costs = [f"{label}={cost}" for label, cost in costs.items()]
    args.class_weight = args.class_weight or as_words(costs) or None
    given = {name: getattr(args, name) for name in _AS_GIVEN}
    given |= {"max_depth": args.depth, "n_jobs": args.threads, "random_state": args.seed}
    given["selection_rate"] = args.selection_rate and tuple(args.selection_rate)
    for name in ("monotonic_cst", "thresholds"):
        stated = policy.get(name)
        given[name] = (stated if isinstance(stated, dict) else {}) | dict(
            getattr(args, name)
        ) or None
    given = {name: None if v == math.inf else v for name, v in given.items() if v is not None}
    policy = {k: v for k, v in policy.items() if k not in ("pos_label", "categorical_features")}
    settings = Settings.from_params({"max_depth": args.default_depth, **policy, **given})
    args.seed = settings.random_state
    if settings.compares_groups and not args.sensitive:
        raise ValueError("A bound compares groups.\nName the column of groups with --sensitive.")
    if args.scheduler is not None and settings.solver != "search":
        raise ValueError("Only the search runs on a cluster.\nLeave out --scheduler or --solver.")
    return settings


def favourable(given: list[str] | None, labels: Sequence[Any]) -> Any:
    """The value of `pos_label`. Without the flag it is the last label, and a notice says so."""
    if given:
        found = [find_label(text, labels, "--positive") for text in given]
        return found[0] if len(found) == 1 else found
    if len(labels) > 1:
        names = [shown(describe_value(label)) for label in labels]
        notice(
            f"The favourable label is {names[-1]}, rather than {listed(names[:-1], 4)} "
            "(--positive names another)."
        )
    return None


def class_weight(given: list[str] | None, labels: Sequence[Any]) -> dict[Any, float] | str | None:
    if given is None:
        return None
    if given == ["balanced"]:
        return "balanced"
    costs = {}
    for entry in given:
        label, _, cost = entry.rpartition("=")
        if not label:
            raise ValueError(
                f"--class-weight {entry!r} has no label.\n"
                "Write LABEL=COST, once for each label, or just 'balanced'."
            )
        try:
            costs[find_label(label, labels, "--class-weight")] = number(cost)
        except argparse.ArgumentTypeError as error:
            raise ValueError(f"--class-weight {entry!r}: {error}.") from None
    return costs


@contextmanager
def cluster(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("--scheduler needs Dask.\nInstall 'paritree[dask]'.") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise ValueError(
            f"No Dask scheduler answers at {address!r} ({error}).\n"
            "Give the address that 'dask scheduler' prints."
        ) from None
    with client:
        yield client.get_executor()  # type: ignore[no-untyped-call]
