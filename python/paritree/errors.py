"""The errors and warnings that a caller may want to tell apart.

Bad input raises a plain ValueError or TypeError.
"""

import os
import sys
import warnings
from collections.abc import Callable, Iterable
from string import Formatter
from typing import Any, Self


class Message(str):
    """The text of an error or a warning, which knows the parameters that it names.

    In the template, `{max_depth}` names a parameter and `{max_depth=}` one whose value follows.
    `{}` takes the next of `values`, which may be a message itself.
    """

    template: str
    values: tuple[Any, ...]

    def __new__(cls, template: str, *values: Any) -> Self:
        message = super().__new__(cls, _fill(template, values, str))
        message.template, message.values = template, values
        return message

    def spell(self, name_of: Callable[[str], str]) -> str:
        """The text with each parameter as another interface calls it."""
        return _fill(self.template, self.values, name_of)

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def _fill(template: str, values: Iterable[Any], name_of: Callable[[str], str]) -> str:
    names = {name: name_of(name) for _, name, _, _ in Formatter().parse(template) if name}
    values = (value.spell(name_of) if isinstance(value, Message) else value for value in values)
    return template.format(*values, **names)


def parameter(name: str) -> str:
    """A parameter's name as a message. Any longer text is left as it is."""
    return Message(f"{{{name}}}") if name.isidentifier() else name


def joined(separator: str, parts: Iterable[str]) -> Message:
    parts = list(parts)
    return Message(separator.join(["{}"] * len(parts)), *parts)


class InfeasibleError(RuntimeError):
    """It is proved that no tree of this depth meets the constraints.

    `constraints` names the parameters that take part in the conflict.
    """

    def __init__(self, message: str, constraints: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.constraints = tuple(constraints)


class NoTreeFoundError(RuntimeError):
    """A limit came before any feasible tree. One may still exist."""


class RecountError(RuntimeError):
    """A solver's tree failed the independent recount, which is a bug in paritree."""


class FitInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a fit that has no estimator to store its tree in. `model` is the best one."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model


class ParitreeWarning(UserWarning):
    """The base of all of paritree's warnings."""


class LimitWarning(ParitreeWarning):
    """A limit on time, work or memory came before the proof. The tree still meets every rule."""


class TinyGroupWarning(ParitreeWarning):
    """A compared rate rests on so few rows that it says little about new data."""


class ConstantDecisionWarning(ParitreeWarning):
    """The tree gives everyone the same decision."""


class ConfidenceWarning(ParitreeWarning):
    """There were too few rows to certify a tree near the requested bound."""


class ProbabilityWarning(ParitreeWarning):
    """The likeliest class is not the decision, so deciding from probabilities loses the bounds."""


class ClusterWarning(ParitreeWarning):
    """The executor was lost, or some workers cannot be used. The tree and its bound still hold."""


def warn(message: str, category: type[Warning]) -> None:
    """Warn at the caller's own line, however deep inside the package the cause was found."""
    package = os.path.dirname(__file__) + os.sep
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def pos_label_needed(need: str, labels: Iterable[Any]) -> ValueError:
    """The error for `need`, such as "min_ratio", where nobody named the favourable label."""
    words = (
        "{} depends on which label is the favourable one, and that is never guessed. "
        "Name it with {pos_label}{}."
    )
    known = list_some(labels)
    return ValueError(Message(words, need, known and f": the labels are {known}"))


def suggest(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest of `known` to a misspelt name, or lists them."""
    import difflib

    choices = list(known)
    folded = {str(choice).strip().casefold(): choice for choice in reversed(choices)}
    nearest = difflib.get_close_matches(str(name).strip().casefold()[:200], folded, n=1)
    if nearest:
        return f"Did you mean {folded[nearest[0]]!r}?"
    return f"Choose from {list_some(choices)}."


def list_some(values: Iterable[object], most: int = 8) -> str:
    """The first few values, quoted, for a message."""
    values = list(values)
    shown = ", ".join(repr(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
