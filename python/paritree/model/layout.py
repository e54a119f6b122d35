"""The model file's keys, with the type and range of each value, which msgspec checks."""

from typing import Annotated, Any, NotRequired, TypedDict

import msgspec
from msgspec import Meta

from paritree import limits
from paritree.data.coded import Category
from paritree.data.schema import Kind
from paritree.model.result import Result

_DTYPES = r"^(object|bool|u?int(8|16|32|64)|float(16|32|64|128)|datetime64\[\w+\])$"

Position = Annotated[int, Meta(ge=0)]
Counts = list[list[Annotated[float, Meta(ge=0)]]]  # by group and class
Groups = Annotated[list[str], Meta(max_length=limits.MAX_GROUPS + 1)]  # and the rows in none


class SavedColumn(TypedDict):
    name: str
    kind: Kind
    has_missing: bool
    categories: NotRequired[list[Category]]
    order: NotRequired[list[str | bool | int | float]]
    unit: NotRequired[str]
    gap_codes: NotRequired[list[str | int | float]]
    spellings: NotRequired[list[tuple[str, Category]]]
    folds: NotRequired[bool]
    exact: NotRequired[bool]
    single: NotRequired[bool]


class SavedNode(TypedDict):
    rows: Annotated[int, Meta(ge=0, le=limits.MAX_ROWS)]
    counts: Counts
    decision: NotRequired[Position]
    column: NotRequired[Position]
    left: NotRequired[Position]
    right: NotRequired[Position]
    equals: NotRequired[Category]
    one_of: NotRequired[Annotated[list[Category], Meta(min_length=1)]]
    at_most: NotRequired[int | float | None]
    missing_left: NotRequired[bool]


class SavedGrouping(TypedDict):
    name: str
    groups: Groups
    estimated: bool
    counts: NotRequired[list[Counts]]


class Document(TypedDict):
    target: str | None
    sensitive: list[str]
    named_columns: bool
    columns: Annotated[list[SavedColumn], Meta(min_length=1, max_length=limits.MAX_COLUMNS)]
    classes: Annotated[
        list[str | bool | int | float | dict[str, str]], Meta(max_length=limits.MAX_CLASSES)
    ]
    class_dtype: Annotated[str, Meta(pattern=_DTYPES)]
    positive: Annotated[list[Position], Meta(min_length=1)]
    positive_named: bool
    groups: Groups
    nodes: list[SavedNode]
    scores: NotRequired[list[SavedNode]]
    groupings: list[SavedGrouping]
    result: Result
    settings: dict[str, Any]
    metadata: dict[str, Any]


def check_layout(document: dict[str, Any]) -> None:
    """Raises a ValueError that gives the path of the first value that does not fit."""
    try:
        msgspec.convert(document, Document)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
