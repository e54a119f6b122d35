"""The parameters of a batch fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import TYPE_CHECKING, Any

from paritree.auditing.trials import WEIGHT_KINDS
from paritree.budget import Budget, ProgressCallback, check_budget, start_budget
from paritree.checks import check_choice, check_confidence, check_flag, check_whole
from paritree.errors import Message, suggest
from paritree.fitting.verbose import ProgressPrinter, print_line
from paritree.limits import MAX_DEPTH
from paritree.problem.cases import Cases
from paritree.problem.constraints import Parity, SelectedQuantity, constraint_from_dict
from paritree.problem.rules import Rules
from paritree.problem.task import Task, read_task
from paritree.solvers.interface import Solver
from paritree.solvers.search import search

if TYPE_CHECKING:
    from concurrent.futures import Executor


@dataclass(frozen=True, kw_only=True)
class Settings(Rules):
    """Every parameter of `FairTreeClassifier`, checked."""

    confidence: float | None = None
    random_state: Any = 0
    weight_kind: str = "importance"
    score_depth: int | None = None
    categorical_features: Any = None
    solver: str = "search"
    warm_start_mip: bool = True
    time_limit: float | None = 60
    work_limit: float | None = None
    memory_limit: float | None = None
    n_jobs: int | None = -1
    executor: "Executor | None" = None
    verbose: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("solver", self.solver, ("search", "highs"))
        check_choice("weight_kind", self.weight_kind, WEIGHT_KINDS)
        if self.score_depth is not None:
            check_whole("score_depth", self.score_depth, 0, MAX_DEPTH)
        check_budget(self.time_limit, self.memory_limit, self.n_jobs, self.work_limit)
        check_flag("warm_start_mip", self.warm_start_mip)
        if self.confidence is not None:
            self._check_confidence(self.confidence)
        if self.executor is not None:
            self._check_executor()

    @classmethod
    def from_params(cls, params: Mapping[str, Any], known: Sequence[str] = ()) -> "Settings":
        for name in params.keys() - (known := known or PARAMETERS):
            raise TypeError(f"There is no parameter {name!r}. {suggest(name, known)}")
        return cls(**params)

    @property
    def rules(self) -> Rules:
        return Rules.among(vars(self))

    def saved(self) -> dict[str, Any]:
        """The parameters that a model keeps: all but the executor. Constraints become dicts."""
        saved = {name: getattr(self, name) for name in PARAMETERS if name != "executor"}
        return saved | {"constraints": [rule.to_dict() for rule in self.constraints or ()] or None}

    def start_budget(self, progress: ProgressCallback | None = None) -> Budget:
        if progress is None and self.verbose:
            progress = ProgressPrinter()
        return start_budget(
            self.time_limit, self.memory_limit, self.n_jobs, progress, self.work_limit
        )

    def read_task(self, cases: Cases) -> Task:
        return read_task(*cases, rules=self.rules, categorical_features=self.categorical_features)

    def choose_solver(self) -> Solver:
        if self.solver == "highs":
            from paritree.solvers.milp.solver import solve_highs

            log = print_line if self.verbose else None
            return partial(solve_highs, warm=self.warm_start_mip, log=log)
        if self.executor is not None:
            from paritree.solvers.cluster.solver import search_on

            return partial(search_on, self.executor)
        return search

    def _check_confidence(self, confidence: float) -> None:
        check_confidence(confidence)
        words = "{confidence} cannot make {} hold on new data, since {}. Leave one of the two out."
        for rule in self.listed(SelectedQuantity):
            why = "no count of rows limits the size of a quantity there"
            raise ValueError(Message(words, rule, why))
        for parity in (each for each in self.listed(Parity) if each.probabilities):
            why = "its groups are estimated from probabilities, which no count of rows can check"
            raise ValueError(Message(words, parity, why))
        if not (self.compares_groups or self.listed(Parity)) and self.selection_rate is None:
            message = Message(
                "{confidence} makes the bounds hold on new data, but there is no bound. "
                "Set {max_disparity}, {min_ratio} or {selection_rate}, or leave {confidence} out."
            )
            raise ValueError(message)

    def _check_executor(self) -> None:
        if not callable(getattr(self.executor, "submit", None)):
            raise TypeError(
                f"executor must be a concurrent.futures.Executor, not {self.executor!r}. "
                "For Dask, pass client.get_executor()."
            )
        if self.solver != "search":
            raise ValueError("Only the search runs on an executor. Use solver='search', or none.")


PARAMETERS = tuple(field.name for field in fields(Settings) if field.name != "compared")


def saved_parameters(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `Settings.saved`. Parameters of a later version are left out."""
    stored = with_later_parameters(settings)
    parameters = {name: stored[name] for name in PARAMETERS}
    if isinstance(stated := parameters.get("constraints"), list):
        parameters["constraints"] = [constraint_from_dict(rule) for rule in stated]
    return parameters


def with_later_parameters(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A stored model's parameters, and for those that came later the values it was fitted with."""
    earlier = {"weight_kind": "count", "split_on_sensitive": True} if stored else {}
    return {name: getattr(Settings, name) for name in PARAMETERS} | earlier | dict(stored)
