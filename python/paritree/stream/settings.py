"""A stream learner's parameters, checked, and the kernel that they describe."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from paritree import _stream
from paritree.checks import (
    about,
    check_choice,
    check_flag,
    check_number,
    check_range,
    check_share,
    check_whole,
)
from paritree.stream.migrations import upgrade_parameters

# In the order of the kernel's enumerations.
CRITERIA = ("fig", "info_gain", "kamiran")
LEAVES = ("majority", "adaptive_bayes", "logistic")
CONTROLS = ("leaf", "group")

MAX_WINDOW = 10**7

Kernel = _stream.Learner | _stream.Ensemble


@dataclass(frozen=True, kw_only=True)
class StreamSettings:
    """The estimators' parameters. With a `window`, the learner is an ensemble."""

    criterion: str = "fig"
    leaf: str = "adaptive_bayes"
    max_disparity: float | None = None
    control: str = "leaf"
    pos_label: Any = None
    selection_rate: tuple[float, float] | None = None
    drift: bool = False
    horizon: int = 5000
    categorical_features: Any = None
    split_on_sensitive: bool = False
    memory_limit: float = 256
    grace_period: int = 200
    delta: float = 1e-7
    tie_threshold: float = 0.05
    window: int | None = None
    n_trees: int = 10

    def __post_init__(self) -> None:
        check_choice("criterion", self.criterion, CRITERIA)
        check_choice("leaf", self.leaf, LEAVES)
        check_choice("control", self.control, CONTROLS)
        if self.max_disparity is not None:
            check_share("max_disparity", self.max_disparity)
        if self.selection_rate is not None:
            check_range("selection_rate", self.selection_rate)
            object.__setattr__(self, "selection_rate", tuple(map(float, self.selection_rate)))
        if isinstance(self.pos_label, list | tuple | set | dict | np.ndarray):
            raise TypeError(
                about("pos_label", f"must be one of the two labels, not {self.pos_label!r}.")
            )
        for name in ("drift", "split_on_sensitive"):
            check_flag(name, getattr(self, name))
        check_whole("horizon", self.horizon, 100, 10**12)
        check_number("memory_limit", self.memory_limit)
        if not 0.01 <= self.memory_limit <= 1e9:
            raise ValueError(about("memory_limit", "must be between 0.01 and 1e9 megabytes."))
        check_whole("grace_period", self.grace_period, 1, 10**12)
        check_share("delta", self.delta)
        check_share("tie_threshold", self.tie_threshold)
        if self.window is not None:
            check_whole("window", self.window, 1, MAX_WINDOW)
            check_whole("n_trees", self.n_trees, 1, 1000)
        object.__setattr__(self, "categorical_features", _as_list(self.categorical_features))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_parameters(state))

    @property
    def is_controlled(self) -> bool:
        return self.max_disparity is not None or self.selection_rate is not None

    @property
    def decides_by_group(self) -> bool:
        return self.max_disparity is not None and self.control == "group"

    def new_kernel(self) -> Kernel:
        options = _stream.Options(
            CRITERIA.index(self.criterion),
            LEAVES.index(self.leaf),
            None if self.max_disparity is None else float(self.max_disparity),
            CONTROLS.index(self.control),
            bool(self.drift),
            int(self.horizon),
            float(self.memory_limit),
            int(self.grace_period),
            float(self.delta),
            float(self.tie_threshold),
            self.selection_rate,
        )
        if self.window is None:
            return _stream.Learner(options)
        return _stream.Ensemble(options, int(self.window), int(self.n_trees))


def _as_list(chosen: Any) -> list[Any] | None:
    if chosen is None:
        return None
    return [chosen] if isinstance(chosen, str | int | np.integer) else list(chosen)
