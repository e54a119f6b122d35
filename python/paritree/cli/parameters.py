"""The estimator's parameters as flags."""

import argparse
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from paritree.cli import values
from paritree.cli.declaring import Flags, flag, repeated, switch
from paritree.cli.policy import Policy, read_policy
from paritree.cli.reading import find_label
from paritree.cli.values import number, open_share, or_none, pair, share, whole
from paritree.fitting.settings import PARAMETERS, Settings
from paritree.problem.rates import COMPARED_RATES

_CONNECT_SECONDS = 10
_PARAMETER_OF = {"depth": "max_depth", "threads": "n_jobs", "seed": "random_state"}


def _by_name(form: str, help: str, parse: Any) -> Any:
    return repeated(form, help, type=pair(form, parse))


@dataclass(frozen=True, kw_only=True)
class BoundFlags(Flags):
    title = "the rules"

    policy: Policy = flag(
        "FILE",
        "parameters and rules, in TOML under their Python names; flags override it",
        Policy(),
    )
    max_disparity: float | None = flag("E", "the largest gap between groups' rates", type=share)
    min_ratio: float | None = flag("R", "the least ratio of their rates, such as 0.8", type=share)
    fairness: str | None = flag(
        "NAME",
        f"the rates compared: {', '.join(COMPARED_RATES)} (default: the first)",
        type=values.identifier,
        choices=COMPARED_RATES,
    )
    selection_rate: tuple[float, float] | None = flag(
        ("LOW", "HIGH"), "the range for the share selected overall", type=share, nargs=2
    )

    @classmethod
    def complete(cls, given: dict[str, Any]) -> dict[str, Any]:
        if "policy" not in given:
            return given
        policy = read_policy(given["policy"])
        stated = {name: v for name, v in policy.flags.items() if name in cls.__dataclass_fields__}
        return stated | given | {"policy": policy}


@dataclass(frozen=True, kw_only=True)
class TreeFlags(BoundFlags):
    title = "the tree"

    depth: float | None = flag(
        "N", "splits on the longest path, or 'none' (default: 3)", type=or_none(whole(0))
    )
    max_leaf_nodes: int | None = flag("N", "the most leaves", type=whole(1))
    min_samples_leaf: float | None = flag(
        "N", "a leaf's fewest rows, or share", type=values.leaf_size
    )
    leaf_penalty: float | None = flag("X", "the accuracy that a split must gain", type=number)
    monotonic_cst: tuple[tuple[str, int], ...] = _by_name(
        "COL=1|-1", "1: a higher value is never decided worse", values.direction
    )
    thresholds: tuple[tuple[str, Any], ...] = _by_name(
        "COL=STEP|A,B",
        "split only at its multiples, at these, or on sets like 'a|b,c'",
        values.thresholds,
    )
    category_sets: tuple[str, ...] | None = flag(
        "COL", "split on sets of categories, in these columns or in all", nargs="*", action="extend"
    )
    class_weight: tuple[str, ...] = repeated(
        "LABEL=COST", "the cost of deciding a label wrongly, or 'balanced'"
    )
    cost: tuple[tuple[str, str], ...] = _by_name(
        "LABEL=COL", "the column with each row's cost of that decision", str
    )
    confidence: float | None = flag(
        "P", "make the bounds hold on new data with this probability", type=open_share
    )
    score_depth: int | None = flag("N", "grow the leaves on, for scores alone", type=whole(0))


@dataclass(frozen=True, kw_only=True)
class SolverFlags(Flags):
    title = "solving"

    solver: str | None = flag(None, "(default: search)", choices=("search", "highs"))
    warm_start_mip: bool | None = flag(
        None,
        "start HiGHS from the search's tree (default: yes)",
        action=argparse.BooleanOptionalAction,
    )
    time_limit: float | None = flag("S", "seconds, or 'none' (default: 60)", type=or_none(number))
    work_limit: float | None = flag(
        "UNITS", "stop after this much work, alike in every run", type=or_none(whole(1, 2**63))
    )
    memory_limit: float | None = flag("MB", "(default: half of the machine's)", type=number)
    threads: int | None = flag("N", "(default: every core)", type=int)
    scheduler: str | None = flag("ADDRESS", "run the search on this Dask cluster")
    seed: int | None = flag("N", "for --holdout, --cv and --confidence", type=whole(0))
    verbose: bool | None = switch("log the progress, and HiGHS's own lines", None)


def read_settings(flags: TreeFlags, **defaults: Any) -> Settings:
    """The parameters that need no data, checked before a large file is read."""
    stated = flags.policy.parameters
    given = {_PARAMETER_OF.get(name, name): value for name, value in vars(flags).items()}
    given["class_weight"] = None  # it names labels
    if flags.category_sets is not None:
        given["category_sets"] = list(flags.category_sets) or True
    for name in ("monotonic_cst", "thresholds"):
        by_column = stated[name] if isinstance(stated.get(name), dict) else {}
        given[name] = by_column | dict(given[name]) or None
    given = {name: v for name, v in given.items() if name in PARAMETERS and v is not None}
    given = {name: None if value == math.inf else value for name, value in given.items()}
    return Settings.from_params({**defaults, **stated, **given})


def favourable(given: Sequence[str], labels: Sequence[Any]) -> Any:
    """The value of `pos_label`."""
    found = [find_label(text, labels, "--positive") for text in given]
    return found[0] if len(found) == 1 else found or None


def class_weight(given: Sequence[str], labels: Sequence[Any]) -> dict[Any, float] | str | None:
    if not given:
        return None
    if list(given) == ["balanced"]:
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
def cluster(address: str | None) -> Iterator[Any]:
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
        yield client
