"""Seeded damage to files of every format. FUZZ_ROUNDS sets a longer run."""

import faulthandler
import io
import os
import random
import re
import time
import zipfile
from functools import partial
from types import FunctionType

import pytest

import loans

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "60"))
FORMS = [
    "arff",
    "bzip2",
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
    "xz",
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


def call_as(name, action):
    """Run it under a name that any traceback shows, even that of a hang in native code."""
    return FunctionType((lambda run: run()).__code__.replace(co_name=name), {})(action)


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_a_damaged_file_is_read_or_refused_with_a_remedy(read, capfd, form):
    content = loans.FORMS[form]()
    content = content if isinstance(content, bytes) else content.encode()
    refusals = []
    # Captured output is lost when the watchdog, or a library, ends the process.
    with capfd.disabled():
        for seed in range(ROUNDS):
            faulthandler.dump_traceback_later(120, exit=True, file=2)
            try:
                broken = damaged(content, random.Random(seed))
                columns, _ = call_as(f"{form}, seed {seed}", partial(read, broken, ["approved"]))
            except ValueError as error:
                refusals.append((seed, error))
            else:
                assert len({len(column) for column in columns.values()}) <= 1
            finally:
                faulthandler.cancel_dump_traceback_later()
    assert refusals
    # The reader's own messages give the cause on one line and the remedy on the next.
    assert [(s, e) for s, e in refusals if type(e) is not ValueError or "\n" not in str(e)] == []


def test_the_files_do_not_depend_on_the_time(monkeypatch):
    before = [loans.FORMS[form]() for form in FORMS]
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert [loans.FORMS[form]() for form in FORMS] == before
    with zipfile.ZipFile(io.BytesIO(loans.FORMS["excel"]())) as book:
        assert set(re.findall(rb">(\d{4})-", book.read("docProps/core.xml"))) == {b"2024"}
