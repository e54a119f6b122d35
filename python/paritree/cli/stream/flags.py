"""The flags of `paritree stream`, and their agreement with a checkpoint."""

from dataclasses import dataclass
from typing import Any

from paritree.cli.declaring import Flags, flag, positional, required, switch
from paritree.cli.flags import FeatureFlags, ReadingFlags
from paritree.cli.values import identifier, number, open_share, share, whole
from paritree.stream.settings import CONTROLS, CRITERIA, LEAVES, StreamSettings

_SETTINGS = (
    *("criterion", "leaf", "max_disparity", "control", "drift", "horizon", "memory_limit"),
    *("grace_period", "delta", "tie_threshold", "selection_rate"),
)
# These decide what the learner is given. The others, such as --missing, may mend a bad row.
_ROLES = ("target", "sensitive", "drop", "keep", "categorical", "split_on_sensitive", "exact_text")


@dataclass(frozen=True, kw_only=True)
class _LiveFlags(Flags):
    title = "live decisions (either flag lets a row come without a label)"

    output: str | None = flag("FILE", "write each row's decision as CSV; - is stdout")
    id: str | None = flag("COL", "a later line with a row's id brings its label")
    max_waiting: int = flag(
        "N",
        "the rows that may wait for a label; past it the oldest is given up (100000)",
        100_000,
        type=whole(1),
    )


@dataclass(frozen=True, kw_only=True)
class _LearnerFlags(Flags):
    title = "the learner (a checkpoint keeps its own)"

    criterion: str | None = flag(
        None, "what a split gains (default: fig)", type=identifier, choices=CRITERIA
    )
    leaf: str | None = flag(
        None, "a leaf's model (default: adaptive_bayes)", type=identifier, choices=LEAVES
    )
    max_disparity: float | None = flag("E", "the largest gap in selection rates", type=share)
    selection_rate: tuple[float, float] | None = flag(
        ("LOW", "HIGH"), "the range for the share selected so far", type=share, nargs=2
    )
    control: str | None = flag(
        None, "'group' lets decisions read the group (default: leaf)", choices=CONTROLS
    )
    drift: bool | None = switch("replace subtrees that go stale", None)
    horizon: int | None = flag("N", "with --drift, the rows that count (5000)", type=whole(100))
    memory_limit: float | None = flag("MB", "for the tree (default: 256)", type=number)
    grace_period: int | None = flag("N", "rows between attempts to split (200)", type=whole(1))
    delta: float | None = flag("P", "the chance of a wrong split (1e-7)", type=open_share)
    tie_threshold: float | None = flag("X", "the bound that ends a tie (0.05)", type=share)


@dataclass(frozen=True, kw_only=True)
class _OutputFlags(Flags):
    title = "output"

    window: int = flag(
        "N",
        "the rows that are read, learnt and scored together (default: 1000)",
        1000,
        type=whole(1),
    )
    checkpoint: str | None = flag("FILE", "save the run as it goes, and resume it if it exists")
    plot: str | None = flag("FILE", "draw accuracy, disparity and size as SVG")
    show_tree: bool = switch("print the tree at the end")
    json: bool = switch("print the figures as one JSON document")


@dataclass(frozen=True, kw_only=True)
class Command(FeatureFlags, _LiveFlags, _LearnerFlags, _OutputFlags, ReadingFlags):
    title = "columns and rows"

    data: str = positional("DATA", "CSV, JSON Lines or another table; - is stdin")
    target: str = required("COL", "the column of true labels")
    sensitive: tuple[str, ...] = required(
        "COL", "the column of groups; give several for their intersections", action="append"
    )
    positive: str | None = flag("VALUE", "the favourable label, which --selection-rate needs")
    drop_incomplete: bool = switch("leave out rows with no label or group")


def given_settings(flags: Command) -> dict[str, Any]:
    return {name: value for name in _SETTINGS if (value := getattr(flags, name)) is not None}


def role_flags(flags: Command) -> dict[str, Any]:
    sensitive = flags.sensitive[0] if len(flags.sensitive) == 1 else flags.sensitive
    roles = {name: getattr(flags, name) for name in _ROLES} | {"sensitive": sensitive}
    return {name: list(v) if isinstance(v, tuple) else v for name, v in roles.items()}  # as in JSON


def check_against(flags: Command, settings: StreamSettings, roles: dict[str, Any]) -> None:
    """Refuse flags that would make a resumed run a different one."""
    saved = vars(settings) | roles
    if not roles and settings.split_on_sensitive:  # Python allowed it, and may not have used it
        del saved["split_on_sensitive"]
    for name, value in (given_settings(flags) | role_flags(flags)).items():
        if saved.get(name, value) != value:
            flag = "--" + name.replace("_", "-")
            made = f"with {flag} {saved[name]}" if saved[name] else f"without {flag}"
            raise ValueError(
                f"{flags.checkpoint} was made {made}, and this run differs there.\n"
                "Give the same flags to resume it, or another --checkpoint to start afresh."
            )
