"""A policy file: a fit's parameters and rules, and the words that a report uses."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paritree.data import describe_value
from paritree.errors import suggest
from paritree.fitting.settings import PARAMETERS, Settings
from paritree.problem.constraints import KINDS, constraint_from_dict

_MOST_BYTES = 2**20
_KEYS = (*(name for name in PARAMETERS if name != "executor"), "costs", "names", *KINDS)


@dataclass(frozen=True)
class Policy:
    path: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)  # those that need no table
    flags: Mapping[str, Any] = field(default_factory=dict)  # the others, as their flags give them
    costs: Mapping[str, str] = field(default_factory=dict)  # each decision's column
    names: Mapping[str, Any] = field(default_factory=dict)


def read_policy(path: str) -> Policy:
    with Path(path).open("rb") as file:
        content = file.read(_MOST_BYTES + 1)
    try:
        if len(content) > _MOST_BYTES:
            raise ValueError("It is over 1 MB, so it is hardly a policy. Check the file's name.")
        return _policy(path, tomllib.loads(content.decode("utf-8-sig")))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(
            f"{path} is not valid TOML: {error}.\nSave it as UTF-8, with text in quotes."
        ) from None
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from None


def _policy(path: str, stated: dict[str, Any]) -> Policy:
    policy: dict[str, Any] = {}
    rules = []
    for key, value in stated.items():
        if key not in _KEYS:
            raise ValueError(f"There is no key {key!r}. {suggest(key, _KEYS)}")
        if key == "constraints" or key in KINDS:
            rules += [_rule(key, rule) for rule in (value if isinstance(value, list) else [value])]
        else:  # TOML has no null
            policy[key] = None if key in ("max_depth", "time_limit") and value == "none" else value
    costs = policy.pop("costs", {})
    if not isinstance(costs, dict) or not all(isinstance(name, str) for name in costs.values()):
        raise ValueError('costs names each decision\'s column, as in costs = { yes = "loss" }.')
    if not isinstance(names := policy.pop("names", {}), dict):
        raise ValueError('names is a table. Write a line [names], and below it AGE = "age".')
    for name, value in policy.items():
        # Each is checked alone, since a flag may yet complete it.
        Settings.from_params({"leaf_penalty": 1, "max_disparity": 1, name: value})
    if isinstance(policy.get("selection_rate"), list):
        policy["selection_rate"] = tuple(policy["selection_rate"])
    if isinstance(weights := policy.pop("class_weight", None), dict):
        weights = [f"{label}={cost}" for label, cost in weights.items()]
    flags = {
        "positive": _as_words(policy.pop("pos_label", None)),
        "categorical": _as_words(policy.pop("categorical_features", None)),
        "class_weight": _as_words(weights),
        "split_on_sensitive": policy.pop("split_on_sensitive", False),
    }
    return Policy(path, policy | {"constraints": rules or None}, flags, costs, names)


def _rule(key: str, stated: Any) -> Any:
    if not isinstance(stated, dict):
        raise ValueError(f"{key} is {stated!r}. Begin each rule with a line such as [[Parity]].")
    if astray := (stated.keys() & set(PARAMETERS)) - {"max_disparity", "min_ratio", "fairness"}:
        raise ValueError(
            f"{min(astray)} stands below [[{key}]], and so belongs to that rule. "
            "Move it to the top of the file."
        )
    return constraint_from_dict(stated if key == "constraints" else {**stated, "rule": key})


def _as_words(value: Any) -> tuple[str, ...]:
    values = [] if value is None else value if isinstance(value, list) else [value]
    return tuple(map(describe_value, values))
