"""The flags of `paritree stream`, and their agreement with a checkpoint."""

import argparse
from typing import Any

from paritree.cli.flags import (
    add_feature_flags,
    add_reading_flags,
    add_selection_flag,
    number,
    open_share,
    share,
    whole,
)
from paritree.stream.settings import CONTROLS, CRITERIA, LEAVES, StreamSettings

_SETTINGS = (
    *("criterion", "leaf", "max_disparity", "control", "drift", "horizon", "memory_limit"),
    *("grace_period", "delta", "tie_threshold", "selection_rate"),
)
# These decide what the learner is given. The others, such as --missing, may mend a bad row.
_ROLES = ("target", "sensitive", "drop", "keep", "categorical", "split_on_sensitive", "exact_text")


def _name(text: str) -> str:
    return text.replace("-", "_")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="CSV, JSON Lines or another table; - is stdin")
    add = (group := parser.add_argument_group("columns and rows")).add_argument
    add("--target", required=True, metavar="COL", help="the column of true labels")
    add(
        "--sensitive",
        required=True,
        action="append",
        metavar="COL",
        help="the column of groups; give several for their intersections",
    )
    add("--positive", metavar="VALUE", help="the favourable label (default: 1, or the last sorted)")
    add_feature_flags(group)
    add("--drop-incomplete", action="store_true", help="leave out rows with no label or group")

    add = parser.add_argument_group(
        "live decisions (either flag lets a row come without a label)"
    ).add_argument
    add("--output", metavar="FILE", help="write each row's decision as CSV; - is stdout")
    add("--id", metavar="COL", help="a later line with a row's id brings its label")
    add(
        "--max-waiting",
        type=whole(1),
        default=100_000,
        metavar="N",
        help="the rows that may wait for a label; past it the oldest is given up (100000)",
    )

    add = (
        group := parser.add_argument_group("the learner (a checkpoint keeps its own)")
    ).add_argument
    add("--criterion", type=_name, choices=CRITERIA, help="what a split gains (default: fig)")
    add("--leaf", type=_name, choices=LEAVES, help="a leaf's model (default: adaptive_bayes)")
    add("--max-disparity", type=share, metavar="E", help="the largest gap in selection rates")
    add_selection_flag(group, "so far")
    add("--control", choices=CONTROLS, help="'group' lets decisions read the group (default: leaf)")
    add("--drift", action="store_true", default=None, help="replace subtrees that go stale")
    add("--horizon", type=whole(100), metavar="N", help="with --drift, the rows that count (5000)")
    add("--memory-limit", type=number, metavar="MB", help="for the tree (default: 256)")
    add("--grace-period", type=whole(1), metavar="N", help="rows between attempts to split (200)")
    add("--delta", type=open_share, metavar="P", help="the chance of a wrong split (1e-7)")
    add("--tie-threshold", type=share, metavar="X", help="the bound that ends a tie (0.05)")

    add = parser.add_argument_group("output").add_argument
    add(
        "--window",
        type=whole(1),
        default=1000,
        metavar="N",
        help="the rows that are read, learnt and scored together (default: 1000)",
    )
    add("--checkpoint", metavar="FILE", help="save the run as it goes, and resume it if it exists")
    add("--plot", metavar="FILE", help="draw accuracy, disparity and size as SVG")
    add("--show-tree", action="store_true", help="print the tree at the end")
    add("--json", action="store_true", help="print the figures as one JSON document")
    add_reading_flags(parser)


def given_settings(args: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name in _SETTINGS if (value := getattr(args, name)) is not None}
    return {name: tuple(v) if isinstance(v, list) else v for name, v in given.items()}


def role_flags(args: argparse.Namespace) -> dict[str, Any]:
    sensitive = args.sensitive[0] if len(args.sensitive) == 1 else args.sensitive
    return {name: getattr(args, name) for name in _ROLES} | {"sensitive": sensitive}


def check_against(
    args: argparse.Namespace, settings: StreamSettings, roles: dict[str, Any]
) -> None:
    """Refuse flags that would make a resumed run a different one."""
    saved = vars(settings) | roles
    for name, value in (given_settings(args) | role_flags(args)).items():
        if saved.get(name, value) != value:
            flag = "--" + name.replace("_", "-")
            made = f"with {flag} {saved[name]}" if saved[name] else f"without {flag}"
            raise ValueError(
                f"{args.checkpoint} was made {made}, and this run differs there.\n"
                "Give the same flags to resume it, or another --checkpoint to start afresh."
            )
