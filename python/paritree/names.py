"""The words that a reader is shown for columns, labels, groups and categories."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from paritree.data import describe_value
from paritree.errors import suggest


@dataclass(frozen=True)
class Names:
    """`words` is keyed by a column, by "COLUMN=VALUE", or by a label or a group alone."""

    words: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Any) -> "Names":
        """From a mapping as a user writes it. A mapping under a column names its values."""
        if given is None or isinstance(given, Names):
            return given or cls()
        if not isinstance(given, Mapping):
            raise TypeError(f"names must map each column to the words to show, not {given!r:.60}.")
        words: dict[str, Any] = {}
        for key, entry in given.items():
            name = describe_value(key)
            if isinstance(entry, Mapping):
                words |= {f"{name}={describe_value(value)}": text for value, text in entry.items()}
            else:
                words[name] = entry
        for name, text in words.items():
            if not isinstance(text, str) or not text.strip():
                raise TypeError(f"names gives {name!r} the name {text!r:.60}. Give it some text.")
        return cls(words)

    def checked(self, columns: Iterable[str], values: Iterable[Any] = ()) -> "Names":
        """Refuse a name for an unknown column. `values` are the labels and the groups."""
        columns, values = list(columns), list(map(describe_value, values))
        known = {*columns, *values, *" & ".join(values).split(" & ")}
        for key in self.words:
            if key not in known and not any(key.startswith(f"{column}=") for column in columns):
                name = key.partition("=")[0]
                raise ValueError(
                    f"names has an entry for {name!r}, which is not a column. "
                    + suggest(name, columns)
                )
        return self

    def column(self, name: str) -> str:
        return self.words.get(name, name)

    def value(self, column: str | None, value: Any) -> str:
        """The words for a category of a column."""
        text = describe_value(value)
        return self.words.get(f"{column}={text}", text)

    def label(self, target: str | None, label: Any) -> str:
        """The words for a label or a group, which may be named without its column."""
        text = describe_value(label)
        return self.words.get(f"{target}={text}") or self.words.get(text, text)

    def group(self, columns: Sequence[str], name: str) -> str:
        """The words for a group, or for each part of an intersection such as "F & Black"."""
        parts = name.split(" & ")
        if len(parts) != len(columns):
            return self.label(" & ".join(columns), name)
        return " & ".join(map(self.label, columns, parts))
