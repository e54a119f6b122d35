"""Seeded damage to files of every format. FUZZ_ROUNDS sets a longer run."""

import faulthandler
import os
import random

import pytest

import loans

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "60"))
FORMS = [
    "arff",
    "decimal commas",
    "dates with clock times",
    "dollars",
    "excel",
    "gzip",
    "json array",
    "json lines",
    "padded title",
    "parquet",
    "quoted numbers",
    "totals",
    "UTF-16",
]
PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'(),-.:;?@[\\]{|}%\xff\xc3"),
    *(
        text.encode()
        for text in ["\ufeff", "1e999", "9" * 5000, "²", "٣", "\\ud800", "\n\n", "nan"]
    ),
]


def damaged(content, draw):
    content = bytearray(content)
    for _ in range(draw.choice([1, 1, 2, 8])):
        # Half of the damage goes to the start, where the layout is decided.
        at = draw.randrange(min(len(content), draw.choice([200, 10**9])) + 1)
        span = slice(at, at + draw.choice([1, 1, 5, 60]))
        match draw.randrange(6):
            case 0:
                del content[span]
            case 1:
                content[span] = draw.randbytes(len(content[span]))
            case 2:
                content[at:at] = content[span] * draw.randrange(30)
            case 3:
                del content[at:]
            case _:
                content[at:at] = draw.choice(PIECES)
    return bytes(content)


@pytest.mark.parametrize("form", FORMS)
def test_a_damaged_file_is_read_or_refused_with_a_remedy(read, form):
    content = loans.FORMS[form]()
    content = content if isinstance(content, bytes) else content.encode()
    refusals = []
    try:
        for seed in range(ROUNDS):
            faulthandler.dump_traceback_later(120, exit=True)  # a hang fails, and shows where
            try:
                columns, _ = read(damaged(content, random.Random(seed)), ["approved"])
            except ValueError as error:
                refusals.append((seed, error))
            else:
                assert len({len(column) for column in columns.values()}) <= 1
    finally:
        faulthandler.cancel_dump_traceback_later()
    assert refusals
    # The reader's own messages give the cause on one line and the remedy on the next.
    assert [(s, e) for s, e in refusals if type(e) is not ValueError or "\n" not in str(e)] == []
