"""Rows that were decided and wait for their labels, and the lines that bring those."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import islice
from typing import Any, Literal

import msgspec

from paritree.io.sheet import Row


class Step(IntEnum):
    """What a line asks for."""

    LEARN = 0  # a row with its label
    DECIDE = 1  # a row without one
    OBSERVE = 2  # the label of a row that waits


@dataclass(slots=True)
class WaitingRow:
    """A row as it was read. It is typed again when its label comes."""

    names: tuple[str, ...]
    cells: list[str]
    decision: int | None = None

    def cells_under(self, names: tuple[str, ...]) -> list[str]:
        by_name = dict(zip(self.names, self.cells, strict=False))
        return [by_name.get(name, "") for name in names]


@dataclass
class Plan:
    """A window's lines as whole rows. Nothing has changed until `Waiting.settle` is given it."""

    rows: list[Row] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    decided: list[WaitingRow | None] = field(default_factory=list)
    changes: dict[str, WaitingRow | None] = field(default_factory=dict)  # None ends the wait
    strays: list[tuple[int, str]] = field(default_factory=list)  # labels for which no row waits


class RepeatedId(Exception):
    """A row without a label has no id, or that of a row that waits. Holds the line and the id."""


class _Saved(msgspec.Struct):
    layouts: list[tuple[str, ...]]
    rows: list[tuple[str, Literal[0, 1], int, list[str]]]  # id, decision, layout and cells
    given_up: int


class Waiting:
    def __init__(self) -> None:
        self.rows: OrderedDict[str, WaitingRow] = OrderedDict()  # the oldest first
        self.given_up = 0

    def layouts(self) -> list[tuple[str, ...]]:
        return list(dict.fromkeys(row.names for row in self.rows.values()))

    def plan(
        self,
        taken: Sequence[Row],
        ids: Sequence[str],
        labelled: Sequence[bool],
        names: tuple[str, ...],
        target: int,
        key: int,
    ) -> Plan:
        """`target` and `key` are the positions of the label and of the id among `names`."""
        plan = Plan()
        for (line, cells), id, has_label in zip(taken, ids, labelled, strict=True):
            decided = plan.changes[id] if id in plan.changes else self.rows.get(id)
            if not has_label:
                if decided is not None or not id:
                    raise RepeatedId(line, id)
                step, decided = Step.DECIDE, WaitingRow(names, cells)
                plan.changes.pop(id, None)  # an id may be used again, and is then the newest
                plan.changes[id] = decided
            elif decided is not None:
                step, label, cells = Step.OBSERVE, cells[target], decided.cells_under(names)
                cells[target], cells[key], plan.changes[id] = label, id, None
            elif any(cell.strip() for at, cell in enumerate(cells) if at not in (target, key)):
                step = Step.LEARN
            else:
                plan.strays.append((line, id))
                continue
            plan.rows.append((line, cells))
            plan.steps.append(step)
            plan.ids.append(id)
            plan.decided.append(decided)
        return plan

    def settle(self, plan: Plan, limit: int) -> None:
        for id, decided in plan.changes.items():
            self.rows.pop(id, None)
            if decided is not None and decided.decision is not None:
                self.rows[id] = decided
        for id in list(islice(self.rows, max(0, len(self.rows) - limit))):
            del self.rows[id]
            self.given_up += 1

    def to_json(self) -> dict[str, Any]:
        layouts = {names: at for at, names in enumerate(self.layouts())}
        rows = [[id, row.decision, layouts[row.names], row.cells] for id, row in self.rows.items()]
        return {"layouts": list(layouts), "rows": rows, "given_up": self.given_up}

    @staticmethod
    def from_json(_: type, document: Any) -> "Waiting":
        saved, waiting = msgspec.convert(document, _Saved), Waiting()
        waiting.given_up = saved.given_up
        for id, decision, layout, cells in saved.rows:
            waiting.rows[id] = WaitingRow(saved.layouts[layout], cells, decision)
        return waiting
