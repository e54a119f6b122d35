"""Choosing a command, and turning whatever ends it into a message and an exit status.

A command is a module with a dataclass `Command` of its flags, and `run(flags) -> int`.
"""

import argparse
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from paritree import __version__
from paritree.cli.console import (
    BAD_INPUT,
    DONE,
    FAILED,
    INTERRUPTED,
    complain,
    discard,
    in_flags,
    notice,
    prepare_streams,
    told,
)
from paritree.cli.declaring import Parser
from paritree.errors import InfeasibleError, NoTreeFoundError, suggest

COMMANDS = {
    "demo": "fit the built-in Adult table with and without a bound",
    "fit": "find the most accurate tree that meets the bounds",
    "predict": "decide the rows of a file with a saved tree",
    "frontier": "list the trade-offs between accuracy and disparity",
    "challenge": "find the least disparate tree that is as good as another model",
    "audit": "check a tree's decisions, or any other model's, against the bounds",
    "stream": "learn a fair tree from a stream of rows",
    "export": "write a saved tree as text, DOT, SVG, SQL, ONNX, PMML or C",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    prepare_streams()
    told.clear()
    with _as_ctrl_c("SIGTERM", "SIGHUP") as heard:
        status = _status_of(list(sys.argv[1:] if argv is None else argv))
    try:
        sys.stdout.flush()
    except OSError:  # it has been reported, and Python would try again at exit
        discard(sys.stdout)
    return 128 + heard[0] if heard and status == INTERRUPTED else status


@contextmanager
def _as_ctrl_c(*names: str) -> Iterator[list[int]]:
    """Lists those of these signals that came. One that is ignored, as under nohup, stays so."""
    heard: list[int] = []

    def interrupt(number: int, _: object) -> None:
        heard.append(number)
        raise KeyboardInterrupt

    may_set = threading.current_thread() is threading.main_thread()
    numbers = [number for number in signal.Signals if may_set and number.name in names]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, interrupt)
    try:
        yield heard
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _status_of(argv: list[str]) -> int:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status = _run(argv)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        notice("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has what it wants
        return DONE
    except (InfeasibleError, NoTreeFoundError) as error:
        complain(error)
        return FAILED
    except (argparse.ArgumentError, ValueError, TypeError, ImportError, OSError) as error:
        complain(error)
    except MemoryError:
        complain("The machine ran out of memory.\nUse fewer rows or columns.")
    return BAD_INPUT


def _run(argv: list[str]) -> int:
    if not argv or argv[0] not in COMMANDS:
        return _run_without_command(argv)
    name = argv[0]
    package = "paritree.cli" if name == "stream" else "paritree.cli.commands"
    command = import_module(f"{package}.{name}")
    description = COMMANDS[name][0].upper() + COMMANDS[name][1:] + "."
    return int(command.run(command.Command.parse(argv, description)))


def _run_without_command(argv: list[str]) -> int:
    parser = Parser(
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


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    notice(f"warning: {in_flags(message)}")
