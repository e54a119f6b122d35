"""Talking to the user: results on standard output, all else on standard error."""

import json
import math
import re
import shutil
import sys
import time
from collections import deque
from typing import Any, Self

DONE, FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")
_CLEAR_LINE = "\r\x1b[K"
_REDRAW_SECONDS = 0.1

told: deque[str] = deque(maxlen=200)
"""This command's notices and warnings, which its report repeats."""

_RENAMED = {
    "max_depth": "--depth",
    "pos_label": "--positive",
    "sensitive_features": "--sensitive",
    "categorical_features": "--categorical",
    "sample_weight": "--weight",
    "random_state": "--seed",
    "n_jobs": "--threads",
}
_SAME = (
    "max_disparity|min_ratio|selection_rate|class_weight|min_samples_leaf|leaf_penalty"
    "|time_limit|memory_limit|warm_start_mip|max_accuracy_loss"
)
# Quoted text is the user's own, and stays as it is.
_PARAMETER = re.compile(rf"(?<!\w)'[^'\n]*'|\b({'|'.join(_RENAMED)}|{_SAME})\b(=?)")


def in_flags(message: str) -> str:
    """A message of the library, with its parameters called by their flags."""

    def flag(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        return _RENAMED.get(match[1], "--" + match[1].replace("_", "-")) + " " * len(match[2])

    return _PARAMETER.sub(flag, message)


def printable(text: str) -> str:
    """Text from a file, made unable to send commands to the terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def notice(text: str, *, once: bool = False) -> None:
    if once and text in told:
        return
    told.append(text)
    start = _CLEAR_LINE if LiveLine.showing else ""
    print(start + printable(text), file=sys.stderr, flush=True)


def print_result(text: str = "") -> None:
    print(printable(text), flush=True)


def print_json(document: Any) -> None:
    print(json.dumps(_finite(document), indent=2, ensure_ascii=False, allow_nan=False), flush=True)


def _finite(value: Any) -> Any:
    """The value in JSON's own types, with null for what is undefined."""
    if isinstance(value, dict):
        return {str(key): _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    if hasattr(value, "tolist"):
        return _finite(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


class LiveLine:
    """One line on a terminal that is redrawn as work goes on. Elsewhere it shows nothing."""

    showing = False

    def __init__(self) -> None:
        self.enabled = sys.stderr.isatty()
        self._drawn_at = -math.inf

    def update(self, text: str) -> None:
        if self.enabled and time.monotonic() - self._drawn_at >= _REDRAW_SECONDS:
            self._drawn_at = time.monotonic()
            width = shutil.get_terminal_size().columns - 1
            print(_CLEAR_LINE + printable(text)[:width], end="", file=sys.stderr, flush=True)
            LiveLine.showing = True

    def clear(self) -> None:
        if LiveLine.showing:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
            LiveLine.showing = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()
