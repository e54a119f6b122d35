"""The columns that flags name: the target, the groups, and what is left to split on."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from paritree.cli.flags import FeatureFlags
from paritree.data.numerals import bands_among
from paritree.io import Table
from paritree.io.numbers import is_number
from paritree.io.sheet import Cells
from paritree.io.text import clean_text, counted, listed, match_name, shown, value_key

_CUT = re.compile(r"(.*?)\s*([<>]=?)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*")
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_COMPARE = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


def base_of(name: str) -> str:
    """The column of a cut such as `age>=25`. Any other name is itself."""
    return cut[1] if (cut := _CUT.fullmatch(name)) else name


def find_role(table: Table, wanted: str, flag: str) -> str:
    """The column that `wanted` names. A cut such as `age>=25` becomes one, of `<25` and `>=25`."""
    cut = _CUT.fullmatch(wanted)
    if cut is None or match_name(wanted, table.sheet.origin.names):
        return table.find(wanted, flag)
    source, sign, bound = table.find(cut[1], flag), cut[2], cut[3]
    values = table.numbers(source, [float(bound)], upper=sign in (">=", "<"))
    codes = np.where(np.isnan(values), 2, _COMPARE[sign](values, float(bound)))
    cells = Cells(codes, f"{_OPPOSITE[sign]}{bound}\0{sign}{bound}\0")
    table.sheet.columns[name := f"{source}{sign}{bound}"] = cells.select(codes >= 0)
    return name


def find_target(table: Table, wanted: str, positive: Sequence[str] | None) -> str:
    """With `--positive ">=10"`, a numeric target is cut there, unless that is one of its labels."""
    name = find_role(table, wanted, "--target")
    if positive and len(positive) == 1 and not base_of(positive[0]):
        cells = table.sheet.columns[name]
        entries = cells.entries()
        spelt = {value_key(clean_text(entry)) for entry in entries if "<" in entry or ">" in entry}
        numeric = any(map(is_number, entries)) or bands_among(entries)[0]
        if value_key(positive[0]) not in spelt and numeric:
            return find_role(table, name + positive[0], "--target")
    return name


def find_all(table: Table, wanted: Iterable[str], flag: str) -> list[str]:
    find = find_role if flag == "--sensitive" else Table.find
    return list(dict.fromkeys(find(table, name, flag) for name in wanted))


def feature_names(
    table: Table,
    flags: FeatureFlags,
    target: str,
    sensitive: Sequence[str],
    others: Collection[str | None] = (),
    weight: str | None = None,
) -> list[str]:
    """The file's columns but for the roles', the `others` and those that --drop names."""
    origin = table.sheet.origin
    target, *sensitive = (n if n in origin.names else base_of(n) for n in (target, *sensitive))
    if target in (*sensitive, *named_by(table, filter(None, [weight]))):
        raise ValueError(
            f"Column {shown(target)} is the target, and cannot have another role.\n"
            "Check that --target and another flag do not name one column."
        )
    barred = [target, *([] if flags.split_on_sensitive else sensitive)]
    gone = {*barred, *others, weight, *named_by(table, flags.drop)}
    # A second column of the same name would let the label or the group in by the back door.
    # pandas calls it `label.1`, and a join in polars `label_right`.
    copy = re.compile(rf"(?i)({'|'.join(map(re.escape, barred))})(\.\d|_right)?")
    headings = dict(zip(origin.names, map(clean_text, origin.header), strict=False))
    spared = gone | named_by(table, flags.keep)
    twins = [n for n in origin.names if n not in spared and copy.fullmatch(headings.get(n, n))]
    if twins:
        table.tell(
            f"Left out {listed(map(shown, twins))}, named like the target or a sensitive column; "
            "--keep COL keeps one."
        )
    return [
        n for n in table.sheet.columns if n in origin.names and n not in gone and n not in twins
    ]


def named_by(table: Table, wanted: Iterable[str]) -> set[str]:
    """Those of the columns that exist so far."""
    return {found for name in wanted for found in match_name(name, table.sheet.origin.names)}


def find_incomplete(table: Table, roles: Mapping[str, str], *, drop: bool) -> NDArray[np.bool_]:
    """The rows with a gap in a column whose role needs a value. Without `drop` they are refused."""
    incomplete = np.zeros(len(table.sheet), dtype=bool)
    for name, role in roles.items():
        gaps = table.categories(name, labels=role != "group").codes < 0
        if gaps.any() and not drop:
            raise ValueError(
                f"Column {shown(name)} has no {role} in {counted(int(gaps.sum()), 'row')}, "
                f"first on {table.sheet.place(int(gaps.argmax()))}.\n"
                "Fill the gaps, or leave such rows out with --drop-incomplete."
            )
        incomplete |= gaps
    return incomplete


def require(table: Table, roles: Mapping[str, str], *, drop: bool) -> None:
    """Refuse, or with `drop` remove, the incomplete rows of a whole file."""
    for name, role in roles.items():
        if not table.categories(name, labels=role != "group").categories:
            raise ValueError(f"Column {shown(name)} has no values.\nChoose another {role} column.")
    incomplete = find_incomplete(table, roles, drop=drop)
    if incomplete.all():
        raise ValueError(f"Every row has a gap in {listed(map(shown, roles))}.\nFill them.")
    if incomplete.any():
        table.tell(
            f"Left out {counted(int(incomplete.sum()), 'row')} with a gap in "
            f"{listed(map(shown, roles))}, first on {table.sheet.place(int(incomplete.argmax()))}."
        )
        table.sheet = table.sheet.select(~incomplete)
