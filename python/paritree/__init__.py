"""Provably optimal decision trees that are fair by construction."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

# Each public name and its module. They load on first use, so that importing paritree is quick.
_HOMES = {
    "Alternative": "validation.alternative",
    "Audit": "auditing.result",
    "ClusterWarning": "errors",
    "ColumnBudget": "problem.constraints",
    "ConfidenceWarning": "errors",
    "ConstantDecisionWarning": "errors",
    "FairHoeffdingTreeClassifier": "estimators.stream",
    "FairTreeClassifier": "estimators.classifier",
    "FairWindowEnsemble": "estimators.stream",
    "FitInterrupted": "errors",
    "Frontier": "estimators.frontier",
    "InfeasibleError": "errors",
    "LimitWarning": "errors",
    "Model": "model",
    "NearOptimal": "estimators.near_optimal",
    "NoTreeFoundError": "errors",
    "ParitreeWarning": "errors",
    "Parity": "problem.constraints",
    "PreparedTable": "estimators.prepared",
    "PrincipalReason": "tree.principal",
    "ProbabilityWarning": "errors",
    "Reason": "tree.reasons",
    "Result": "model",
    "SelectedMean": "problem.constraints",
    "SelectedTotal": "problem.constraints",
    "TinyGroupWarning": "errors",
    "Tree": "model",
    "audit": "auditing.audit",
    "find_proxies": "auditing.proxies",
    "frontier": "estimators.frontier",
    "get_include": "native",
    "get_library": "native",
    "least_disparate": "estimators.alternative",
    "load": "estimators.loading",
    "load_adult": "io.adult",
    "near_optimal": "estimators.near_optimal",
    "prequential": "estimators.stream",
    "write_report": "report.writing",
}
_PUBLIC_MODULES = ("milp", "river")

__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from paritree.auditing.audit import audit as audit
    from paritree.auditing.proxies import find_proxies as find_proxies
    from paritree.auditing.result import Audit as Audit
    from paritree.errors import ClusterWarning as ClusterWarning
    from paritree.errors import ConfidenceWarning as ConfidenceWarning
    from paritree.errors import ConstantDecisionWarning as ConstantDecisionWarning
    from paritree.errors import FitInterrupted as FitInterrupted
    from paritree.errors import InfeasibleError as InfeasibleError
    from paritree.errors import LimitWarning as LimitWarning
    from paritree.errors import NoTreeFoundError as NoTreeFoundError
    from paritree.errors import ParitreeWarning as ParitreeWarning
    from paritree.errors import ProbabilityWarning as ProbabilityWarning
    from paritree.errors import TinyGroupWarning as TinyGroupWarning
    from paritree.estimators.alternative import least_disparate as least_disparate
    from paritree.estimators.classifier import FairTreeClassifier as FairTreeClassifier
    from paritree.estimators.frontier import Frontier as Frontier
    from paritree.estimators.frontier import frontier as frontier
    from paritree.estimators.loading import load as load
    from paritree.estimators.near_optimal import NearOptimal as NearOptimal
    from paritree.estimators.near_optimal import near_optimal as near_optimal
    from paritree.estimators.prepared import PreparedTable as PreparedTable
    from paritree.estimators.stream import (
        FairHoeffdingTreeClassifier as FairHoeffdingTreeClassifier,
    )
    from paritree.estimators.stream import FairWindowEnsemble as FairWindowEnsemble
    from paritree.estimators.stream import prequential as prequential
    from paritree.io.adult import load_adult as load_adult
    from paritree.model import Model as Model
    from paritree.model import Result as Result
    from paritree.model import Tree as Tree
    from paritree.native import get_include as get_include
    from paritree.native import get_library as get_library
    from paritree.problem.constraints import ColumnBudget as ColumnBudget
    from paritree.problem.constraints import Parity as Parity
    from paritree.problem.constraints import SelectedMean as SelectedMean
    from paritree.problem.constraints import SelectedTotal as SelectedTotal
    from paritree.report.writing import write_report as write_report
    from paritree.tree.principal import PrincipalReason as PrincipalReason
    from paritree.tree.reasons import Reason as Reason
    from paritree.validation.alternative import Alternative as Alternative


def __getattr__(name: str) -> Any:
    if name in _PUBLIC_MODULES:
        return import_module(f"paritree.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'paritree' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"paritree.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
