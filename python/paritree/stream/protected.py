"""Keeping the sensitive columns out of a stream's features.

No batch shows that a column will always equal a sensitive one. So its values count as gaps for as
long as they do, which makes the size of the batches immaterial.
"""

from paritree.data import Frame, describe_value, factorize
from paritree.data.coded import RawColumn
from paritree.problem.protected import equal_rows, first_values


class Protected:
    """One batch's sensitive columns."""

    def __init__(self, sensitive: Frame) -> None:
        self._names = sensitive.names if sensitive.named else ()
        self._columns = sensitive.columns()
        self._first_row = [value for raw in self._columns for value in first_values(raw[:1])]

    def inspect(self, name: str | None, raw: RawColumn) -> int | None:
        """None for a sensitive column, and else the rows at the start that count as gaps.

        A name counts as encoders write it too: "cat__sex", or "sex_F" if the first row that is
        not 0 belongs to that group.
        """
        forms = () if name is None else (name, name.partition("__")[2])
        for own, groups in zip(self._names, self._columns, strict=False):
            if own in forms:
                return None
            if any(form.startswith(f"{own}_") for form in forms):
                coded = factorize(raw)
                is_set = coded.lookup([value != 0 for value in coded.categories], False, bool)
                if not is_set.any():
                    return len(raw)
                first = int(is_set.argmax())
                values = factorize(groups[first : first + 1]).categories
                texts = (*values, *map(describe_value, values))
                if any(f"{own}_{text}" in forms for text in texts):
                    return None
                return max(first, self._copied_rows(raw))
        return self._copied_rows(raw)

    def _copied_rows(self, raw: RawColumn) -> int:
        """How many rows at the start hold only a gap or one of their own sensitive values."""
        if any(value not in (None, *self._first_row) for value in first_values(raw[:1])):
            return 0
        start = 0
        while start < len(raw):  # in growing parts, since most columns soon differ
            rows = slice(start, 16 * start + 16)
            part = factorize(raw[rows])
            copied = part.codes < 0
            for column in self._columns:
                copied |= equal_rows(part, column[rows])
            if not copied.all():
                return start + int(copied.argmin())
            start = rows.stop
        return len(raw)
