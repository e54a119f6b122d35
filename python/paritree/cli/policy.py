"""A policy file, and the flags that state parts of a policy by column."""

import argparse
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paritree.data import describe_value
from paritree.errors import suggest
from paritree.fitting.settings import PARAMETERS, Settings
from paritree.problem.constraints import KINDS, constraint_from_dict

_MOST_BYTES = 2**20
_KEYS = (*(name for name in PARAMETERS if name != "executor"), "costs", *KINDS)
_DIRECTIONS = {"1": 1, "+1": 1, "0": 0, "-1": -1}


def add_policy_flag(group: Any) -> None:
    group.add_argument(
        "--policy",
        metavar="FILE",
        help="the parameters and rules, in TOML under their Python names; flags override it",
    )


def add_column_flags(group: Any) -> None:
    for flag, metavar, parse, words in (
        ("--monotonic-cst", "COL=1|-1", _direction, "1: a higher value is never decided worse"),
        ("--thresholds", "COL=STEP|A,B", _thresholds, "split only at its multiples, or at these"),
        ("--cost", "LABEL=COL", str, "the column with each row's cost of that decision"),
    ):
        kind = _pair(metavar, parse)
        group.add_argument(
            flag, type=kind, action="append", default=[], metavar=metavar, help=words
        )


def read_policy(path: str | None) -> dict[str, Any]:
    """The parameters that a file states, checked, and under "costs" each label's column."""
    if path is None:
        return {}
    with Path(path).open("rb") as file:
        content = file.read(_MOST_BYTES + 1)
    try:
        if len(content) > _MOST_BYTES:
            raise ValueError("It is over 1 MB, so it is hardly a policy. Check the file's name.")
        return _parameters(tomllib.loads(content.decode("utf-8-sig")))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(
            f"{path} is not valid TOML: {error}.\nSave it as UTF-8, with text in quotes."
        ) from None
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from None


def _parameters(stated: dict[str, Any]) -> dict[str, Any]:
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
    for name, value in policy.items():
        # Each is checked alone, since a flag may yet complete it.
        Settings.from_params({"leaf_penalty": 1, "max_disparity": 1, name: value})
    if isinstance(policy.get("selection_rate"), list):
        policy["selection_rate"] = tuple(policy["selection_rate"])
    return policy | {"constraints": rules or None, "costs": costs}


def _rule(key: str, stated: Any) -> Any:
    if not isinstance(stated, dict):
        raise ValueError(f"{key} is {stated!r}. Begin each rule with a line such as [[Parity]].")
    if astray := (stated.keys() & set(PARAMETERS)) - {"max_disparity", "min_ratio", "fairness"}:
        raise ValueError(
            f"{min(astray)} stands below [[{key}]], and so belongs to that rule. "
            "Move it to the top of the file."
        )
    return constraint_from_dict(stated if key == "constraints" else {**stated, "rule": key})


def as_words(value: Any) -> list[str]:
    """A policy's label or column, or its list of them, as a flag would give it."""
    values = [] if value is None else value if isinstance(value, list) else [value]
    return [describe_value(item) for item in values]


def _pair(form: str, parse: Callable[[str], Any]) -> Callable[[str], Any]:
    def read(text: str) -> tuple[str, Any]:
        name, _, value = text.rpartition("=")
        try:
            if name and value:
                return name, parse(value)
        except (KeyError, ValueError):
            pass
        raise argparse.ArgumentTypeError(f"write {form}, not {text!r}")

    return read


def _direction(text: str) -> int:
    return _DIRECTIONS[text.strip()]


def _thresholds(text: str) -> float | list[float]:
    """A number is a step. A list of one ends in a comma."""
    return [float(part) for part in text.split(",") if part] if "," in text else float(text)
