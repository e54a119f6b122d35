"""Talking to the user: results on standard output, all else on standard error."""

import io
import json
import math
import os
import re
import shutil
import sys
import time
from collections import deque
from typing import Any, Self, TextIO

from paritree.errors import Message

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


def prepare_streams() -> None:
    if isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):
        # Unbuffered, as under `python -u`, it would take a short write for a whole one.
        sys.stdout = open(sys.stdout.fileno(), "w", closefd=False)  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # What goes to a file or a pipe is UTF-8 under any locale.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def discard(stream: TextIO) -> None:
    """Send the rest of a stream that cannot be written to nowhere."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def in_flags(problem: Exception | str) -> str:
    """What an error or a warning says, with its parameters called by their flags."""
    said = problem.args[0] if isinstance(problem, Exception) and problem.args else problem
    return said.spell(_flag) if isinstance(said, Message) else str(problem)


def _flag(parameter: str) -> str:
    name, takes_value, _ = parameter.partition("=")
    return _RENAMED.get(name, "--" + name.replace("_", "-")) + " " * len(takes_value)


def printable(text: str) -> str:
    """Text from a file, made unable to send commands to the terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def notice(text: str, *, once: bool = False) -> None:
    if once and text in told:
        return
    told.append(text)
    start = _CLEAR_LINE if LiveLine.showing else ""
    try:
        print(start + printable(text), file=sys.stderr, flush=True)
    except OSError:  # a full log or a closed terminal must not cost the result
        discard(sys.stderr)


def complain(problem: Exception | str) -> None:
    if isinstance(problem, OSError):
        where = f"{problem.filename}: " if problem.filename else ""
        problem = f"{where}{problem.strerror or problem}"
    notice(f"error: {in_flags(problem)}")


def print_result(text: str = "") -> None:
    try:
        print(printable(text), flush=True)
    except BrokenPipeError:  # a reader such as `head` must not turn a failed audit's status into 0
        discard(sys.stdout)


def print_json(document: Any) -> None:
    text = json.dumps(_finite(document), indent=2, ensure_ascii=False, allow_nan=False)
    print_result(_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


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
