"""The built-in example table. Its credit and licence are in ADULT.md, beside it."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paritree.data import Coded
from paritree.io.tables import read_table

ADULT_PATH = Path(__file__).with_name("adult.csv.gz")
ADULT_CREDIT = "Adult, by Barry Becker and Ronny Kohavi (1996), doi:10.24432/C5XW20, CC BY 4.0"


def load_adult(
    *, sensitive: str = "sex"
) -> tuple[dict[str, NDArray[Any]], NDArray[Any], NDArray[Any]]:
    """The Adult census table of 48,842 people: the columns, the income and the sensitive column.

    The columns are a dict of numpy arrays, without the other two. The income is ">50K" or "<=50K".
    By Barry Becker and Ronny Kohavi (1996), doi:10.24432/C5XW20, under CC BY 4.0.
    """
    table = read_table(ADULT_PATH)
    columns = {
        name: values.lookup(values.categories, None, object)
        if isinstance(values, Coded)
        else values.astype(np.int64)
        for name, values in table.features(table.sheet.origin.names).items()
    }
    groups = columns.pop(table.find(sensitive, "sensitive"))
    return columns, columns.pop("income"), groups
