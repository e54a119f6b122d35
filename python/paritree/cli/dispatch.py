"""Choosing a command, and turning whatever ends it into a message and an exit status.

A command is a module with `add_arguments(parser)` and `run(args) -> int`.
"""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from paritree import __version__
from paritree.cli.console import BAD_INPUT, DONE, FAILED, INTERRUPTED, in_flags, notice, told
from paritree.errors import InfeasibleError, NoTreeFoundError, suggest

COMMANDS = {
    "demo": "fit the built-in Adult table with and without a bound",
    "fit": "find the most accurate tree that meets the bounds",
    "predict": "decide the rows of a file with a saved tree",
    "frontier": "list the trade-offs between accuracy and disparity",
    "challenge": "find the least disparate tree that is as good as another model",
    "audit": "check a tree's decisions, or any other model's, against the bounds",
    "stream": "learn a fair tree from a stream of rows",
    "export": "write a saved tree as text, DOT, SVG, SQL or ONNX",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # The whole usage of `fit` would push the message off the screen.
        raise argparse.ArgumentError(None, f"{message}\nSee '{self.prog} --help'.")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    _prepare_streams()
    told.clear()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        notice("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has what it wants. Python must not flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return DONE
    except (InfeasibleError, NoTreeFoundError) as error:
        return _fail(error, FAILED)
    except (argparse.ArgumentError, ValueError, TypeError, ImportError) as error:
        return _fail(error, BAD_INPUT)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        return _fail(f"{where}{error.strerror or error}", BAD_INPUT)
    except MemoryError:
        return _fail("The machine ran out of memory.\nUse fewer rows or columns.", BAD_INPUT)


def _run(argv: list[str]) -> int:
    if not argv or argv[0] not in COMMANDS:
        return _run_without_command(argv)
    name = argv[0]
    package = "paritree.cli" if name == "stream" else "paritree.cli.commands"
    command = import_module(f"{package}.{name}")
    description = COMMANDS[name][0].upper() + COMMANDS[name][1:] + "."
    # An abbreviation that works today could break when a flag is added.
    parser = _Parser(prog=f"paritree {name}", description=description, allow_abbrev=False)
    command.add_arguments(parser)
    _refuse_unknown_flags(parser, argv[1:])
    args = parser.parse_intermixed_args(argv[1:])
    args.argv = argv
    return int(command.run(args))


def _refuse_unknown_flags(parser: _Parser, words: list[str]) -> None:
    flags = [flag for action in parser._actions for flag in action.option_strings]
    for word in words:
        flag = word.partition("=")[0]
        if word == "--":
            return
        if flag.startswith("--") and " " not in flag and flag not in flags:
            advice = suggest(flag, flags)
            parser.error(f"There is no flag {flag}. {advice if advice.endswith('?') else ''}")


def _run_without_command(argv: list[str]) -> int:
    parser = _Parser(
        prog="paritree",
        usage="paritree COMMAND ...",
        description="Provably optimal decision trees that are fair by construction.\n\ncommands:\n"
        + "\n".join(f"  {name:11}{summary}" for name, summary in COMMANDS.items()),
        epilog="'paritree COMMAND --help' lists a command's flags.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"paritree {__version__}")
    if argv and not argv[0].startswith("-"):
        parser.error(f"There is no command {argv[0]!r}. {suggest(argv[0], COMMANDS)}")
    parser.parse_args(argv)
    parser.print_help(sys.stderr)
    return BAD_INPUT


def _prepare_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # What goes to a file or a pipe is UTF-8 under any locale.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    notice(f"warning: {in_flags(message)}")


def _fail(problem: Exception | str, status: int) -> int:
    notice(f"error: {in_flags(problem)}")
    return status
