"""Labels and parameters as JSON, and back, with their types."""

import datetime
import math
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from paritree.data.coded import is_missing, is_number

# A value that JSON lacks is saved as {tag: text}. A datetime is a date too, so it comes first.
_TAGGED: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "datetime64": (np.datetime64, str, np.datetime64),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
}


def label_to_json(label: Any) -> Any:
    for tag, (kind, to_text, _) in _TAGGED.items():
        if isinstance(label, kind):
            return {tag: to_text(label)}
    if isinstance(label, str | bool | np.bool_):
        return label if isinstance(label, str) else bool(label)
    if is_number(label) and -math.inf < label < math.inf:
        return int(label) if isinstance(label, int | np.integer) else float(label)
    raise TypeError(
        f"A model file cannot hold {label!r}, which is a {type(label).__name__}. "
        "Convert the labels to text before the fit, or pickle the model."
    )


def label_from_json(saved: Any) -> Any:
    """Raises ValueError or ArithmeticError for anything that `label_to_json` does not give."""
    if isinstance(saved, str | bool | int | float):
        return saved
    if isinstance(saved, dict) and len(saved) == 1:
        ((tag, text),) = saved.items()
        if tag in _TAGGED and isinstance(text, str):
            label = _TAGGED[tag][2](text)
            if not is_missing(label):
                return label
    raise ValueError(f"{saved!r:.60} is not a label")


def setting_to_json(value: Any) -> Any:
    # A generator's state is not kept, and an infinite limit is no limit.
    if value is None or isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    if isinstance(value, Mapping):
        return {"pairs": [[label_to_json(key), setting_to_json(v)] for key, v in value.items()]}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [setting_to_json(item) for item in value]
    return None if is_number(value) and value == math.inf else label_to_json(value)


def setting_from_json(saved: Any) -> Any:
    if isinstance(saved, list):
        return [setting_from_json(item) for item in saved]
    if isinstance(saved, dict) and isinstance(pairs := saved.get("pairs"), list):
        if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
            raise ValueError("a mapping is not a list of pairs")
        return {label_from_json(key): setting_from_json(value) for key, value in pairs}
    return None if saved is None else label_from_json(saved)
