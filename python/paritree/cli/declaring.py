"""Flags as the fields of frozen dataclasses, so that each is declared and parsed in one place.

A command's flags are one class, which inherits the groups that it shares with other commands.
"""

import argparse
import inspect
from collections.abc import Sequence
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from typing import Any, ClassVar, NoReturn, Self

from paritree.errors import suggest


def flag(metavar: str | tuple[str, ...] | None, help: str, default: Any = None, **how: Any) -> Any:
    """A flag that takes a value. `how` is passed to argparse."""
    named = {} if metavar is None else {"metavar": metavar}  # some actions take none
    return field(default=default, metadata={**named, "help": help, **how})


def repeated(metavar: str, help: str, **how: Any) -> Any:
    return flag(metavar, help, (), **{"action": "append", **how})


def switch(help: str, default: bool | None = False) -> Any:
    return field(default=default, metadata={"action": "store_true", "help": help})


def required(metavar: str, help: str, **how: Any) -> Any:
    return flag(metavar, help, MISSING, required=True, **how)


def positional(metavar: str, help: str, **how: Any) -> Any:
    return flag(metavar, help, MISSING, positional=True, **how)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # The whole usage of `fit` would push the message off the screen.
        raise argparse.ArgumentError(None, f"{message}\nSee '{self.prog} --help'.")


@dataclass(frozen=True, kw_only=True)
class Flags:
    title: ClassVar[str]  # in the help, above the flags of the class that states it
    usage: ClassVar[str | None] = None
    epilog: ClassVar[str | None] = None

    argv: tuple[str, ...] = ()  # the command and its words, as typed

    @classmethod
    def parse(cls, argv: Sequence[str], description: str) -> Self:
        # An abbreviation that works today could break when a flag is added.
        parser = Parser(
            f"paritree {argv[0]}", cls.usage, description, cls.epilog, allow_abbrev=False
        )
        cls._declare(parser)
        _refuse_unknown_flags(parser, argv[1:])
        found = vars(parser.parse_intermixed_args(argv[1:])).items()
        given = {k: tuple(v) if isinstance(v, list) else v for k, v in found if v is not None}
        return cls(argv=tuple(argv), **cls.complete(given))

    @classmethod
    def complete(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The flags that were typed, with any that another source supplies."""
        return given

    @classmethod
    def _declare(cls, parser: Parser) -> None:
        specs = {each.name: dict(each.metadata) for each in fields(cls) if each.metadata}
        section = cache(parser.add_argument_group)
        for owner in cls.__mro__:
            for name in (name for name in inspect.get_annotations(owner) if name in specs):
                if (spec := specs.pop(name)).pop("positional", False):
                    parser.add_argument(name, **spec)
                else:
                    group = section(vars(owner)["title"]) if "title" in vars(owner) else parser
                    group.add_argument("--" + name.replace("_", "-"), default=None, **spec)


def _refuse_unknown_flags(parser: Parser, words: Sequence[str]) -> None:
    flags = [flag for action in parser._actions for flag in action.option_strings]
    for word in words:
        flag = word.partition("=")[0]
        if word == "--":
            return
        if flag.startswith("--") and " " not in flag and flag not in flags:
            advice = suggest(flag, flags)
            parser.error(f"There is no flag {flag}. {advice if advice.endswith('?') else ''}")
