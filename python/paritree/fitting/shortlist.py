"""Near-optimal trees side by side."""

import textwrap
from dataclasses import dataclass
from typing import Any

from paritree.auditing.proxies import find_proxies
from paritree.model import Model
from paritree.text import LINE_WIDTH, align, describe_figure, describe_weight, printable


@dataclass(frozen=True)
class Shortlist:
    models: tuple[Model, ...]  # the best first
    differing: tuple[int, ...]  # for each, the training rows that it decides unlike the best
    complete: bool  # it is proved that none was missed

    def rows(self) -> list[dict[str, Any]]:
        """Each tree's figures, as JSON can hold them."""
        return [
            {
                "columns": [model.tree.schema.names[at] for at in model.tree.used_columns],
                "proxies": list(dict.fromkeys(p.column for p in find_proxies(model.tree))),
                "differing": differing,
                **model.result.to_dict(),
                "tree": str(model.tree),
            }
            for model, differing in zip(self.models, self.differing, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        return {"complete": self.complete, "trees": self.rows()}

    def __str__(self) -> str:
        rows = self.rows()
        shares = [key for key in ("accuracy", "disparity", "ratio") if rows[0][key] is not None]
        heading, *lines = align(
            [
                ["tree", *map(str, range(len(rows)))],
                ["objective", *(describe_weight(row["objective"]) for row in rows)],
                *([key, *(describe_figure(row[key]) for row in rows)] for key in shares),
                ["decisions that differ", *(f"{row['differing']:,}" for row in rows)],
            ],
            None,
        )
        parts = [heading]
        for line, row in zip(lines, rows, strict=True):
            parts += [line, *map(_indented, _remarks(row))]
        ending = "It is proved that none was missed." if self.complete else "Some may be missing."
        return "\n".join([*parts, ending])


def _remarks(row: dict[str, Any]) -> list[str]:
    listed = [rule for rule in row["constraints"] if rule["rule"].startswith("Parity")]
    return [
        f"columns: {', '.join(row['columns']) or 'none'}",
        *(f"{rule['measure']} {describe_figure(rule['value'])}: {rule['rule']}" for rule in listed),
        *[f"flagged as proxies: {', '.join(row['proxies'])}"] * bool(row["proxies"]),
        *[f"not proved: {row['status']}"] * (row["status"] != "optimal"),
    ]


def _indented(text: str) -> str:
    return textwrap.fill(
        printable(text),
        LINE_WIDTH,
        initial_indent=" " * 4,
        subsequent_indent=" " * 8,
        break_on_hyphens=False,
    )
