"""A seeded table of loans, and the ways in which people's files hold it."""

import bz2
import csv
import datetime
import gzip
import io
import json
import lzma
import random
import re
import unicodedata
import zipfile

NAMES = ["age", "salary", "rate", "opened", "city", "owner", "sex", "approved"]
CITIES = ["Zürich", "São Paulo", "Besançon", "NA"]


def make_rows(count=120, seed=0):
    draw = random.Random(seed)
    rows = []
    for _ in range(count):
        age = draw.choice([None, *range(20, 32)])
        salary = draw.randrange(-80_000, 9_000_000) / 100
        opened = datetime.date(2023, 1, 1) + datetime.timedelta(draw.randrange(700))
        city, sex = draw.choice(CITIES), draw.choice(["Male", "Female"])
        score = salary / 45_000 + (opened.year - 2023) + (city == "Zürich") + (sex == "Male") / 2
        approved = "yes" if score + draw.gauss(0, 0.3) > 2 else "no"
        rate = draw.randrange(10, 99) / 10
        rows.append([age, salary, rate, opened, city, draw.random() < 0.5, sex, approved])
    return rows


ROWS = make_rows()


def as_csv(rows=ROWS, names=NAMES, *, spell=None, **dialect):
    """The table as text. `spell` maps a column's name to a function that writes its cells."""
    text = io.StringIO()
    writer = csv.writer(text, **{"lineterminator": "\n", **dialect})
    writer.writerow(names)
    writers = [(spell or {}).get(name, lambda value: value) for name in NAMES]
    for row in rows:
        writer.writerow([write(value) for write, value in zip(writers, row, strict=True)])
    return text.getvalue()


def as_records(rows=ROWS):
    return [dict(zip(NAMES, row, strict=True)) for row in rows]


def as_json_lines(rows=ROWS):
    return "".join(json.dumps(record, default=str) + "\n" for record in as_records(rows))


def as_arff(rows=ROWS):
    kinds = ["numeric", "REAL", "numeric", 'date "yyyy-MM-dd"', "string", "{True, False}"]
    kinds += ["{Male,Female}", "{no,yes}"]
    lines = ["% loans", "@RELATION loans"]
    lines += [f"@attribute '{name}' {kind}" for name, kind in zip(NAMES, kinds, strict=True)]
    lines.append("@data")
    for row in rows:
        lines.append(
            ", ".join("?" if v is None else repr(v) if " " in str(v) else str(v) for v in row)
        )
    return "\n".join(lines)


def as_workbook(sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stored := io.BytesIO())
    # Without the time of saving, the bytes are the same in every run.
    with zipfile.ZipFile(stored) as old, zipfile.ZipFile(timeless := io.BytesIO(), "w") as new:
        for name in old.namelist():
            content = re.sub(rb"[\d-]{10}T[\d:]{8}Z", b"2024-01-01T00:00:00Z", old.read(name))
            new.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return timeless.getvalue()


def as_parquet(table=None):
    import pyarrow as pa
    import pyarrow.parquet as pq

    stored = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(as_records()) if table is None else table, stored)
    return stored.getvalue()


def _continental(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def _numbers(write, **dialect):
    return as_csv(spell={"salary": write}, **dialect)


def _dates(pattern):
    return as_csv(spell={"opened": lambda day: day.strftime(pattern)})


def _sometimes(change):
    draw = random.Random(1)
    return lambda value: change(value) if draw.random() < 0.2 else value


def _inserted(line, at):
    lines = as_csv().splitlines(keepends=True)
    return "".join([*lines[:at], line, *lines[at:]])


# Each gives the bytes or the text of a file that holds exactly the clean table.
FORMS = {
    "tabs": lambda: as_csv(delimiter="\t"),
    "semicolons": lambda: as_csv(delimiter=";"),
    "bars": lambda: as_csv(delimiter="|"),
    "sep line": lambda: "sep=;\n" + as_csv(delimiter=";"),
    "space after separator": lambda: as_csv().replace(",", ", "),
    "gzip": lambda: gzip.compress(as_csv().encode(), mtime=0),
    "bzip2": lambda: bz2.compress(as_csv().encode()),
    "xz": lambda: lzma.compress(as_csv().encode()),
    "parquet": as_parquet,
    "gzipped parquet": lambda: gzip.compress(as_parquet(), mtime=0),
    "excel": lambda: as_workbook({"Loans": [NAMES, *ROWS]}),
    "excel among notes": lambda: as_workbook(
        {
            "Read me": [["Some notes"]],
            "Loans": [[], [None, "Loans"], [], *([None, *row] for row in [NAMES, *ROWS])],
        }
    ),
    "json lines": as_json_lines,
    "json lines without null keys": lambda: "\n".join(
        json.dumps({k: v for k, v in record.items() if v is not None}, default=str)
        for record in as_records()
    ),
    "json array": lambda: json.dumps(as_records(), default=str, indent=1),
    "arff": as_arff,
    "decimal commas": lambda: as_csv(delimiter=";").replace(".", ","),
    "quoted decimal commas": lambda: _numbers(lambda value: str(value).replace(".", ",")),
    "thousands commas": lambda: _numbers("{:,}".format),
    "thousands points": lambda: _numbers(_continental, delimiter=";"),
    "thousands spaces": lambda: _numbers(lambda v: _continental(v).replace(".", "\u202f")),
    "thousands apostrophes": lambda: _numbers(lambda value: f"{value:,}".replace(",", "'")),
    "quoted numbers": lambda: as_csv(quoting=csv.QUOTE_ALL),
    "exponents": lambda: _numbers("{:.8E}".format),
    "percent signs": lambda: as_csv(spell={"rate": "{}%".format}),
    "dollars": lambda: _numbers("${:,.2f}".format),
    "euros after": lambda: _numbers(lambda value: _continental(value) + " €"),
    "accountants' negatives": lambda: _numbers(lambda v: f"({-v})" if v < 0 else v),
    "unit after": lambda: _numbers("{} points".format),
    "question marks": lambda: as_csv(spell={"age": lambda age: age or "?"}),
    "NA for numbers": lambda: as_csv(spell={"age": lambda age: age or "NA"}),
    "BOM": lambda: as_csv().encode("utf-8-sig"),
    "UTF-16": lambda: as_csv(delimiter="\t").encode("utf-16"),
    "decomposed accents": lambda: unicodedata.normalize("NFD", as_csv()),
    "CRLF": lambda: as_csv(lineterminator="\r\n"),
    "CR": lambda: as_csv(lineterminator="\r"),
    "mixed line ends": lambda: as_csv().replace("yes\n", "yes\r\n").rstrip(),
    "title": lambda: "Loans, 2023 to 2024\n\n" + as_csv(),
    "padded title": lambda: "Report;;;;;;;\nBy;us;;;;;;\n;;;;;;;\n" + as_csv(delimiter=";"),
    "row of units": lambda: _inserted("years,EUR,%,,,,,\n", 1),
    "empty rows": lambda: _inserted("\n,,,,,,,\n  \n", 9) + "\n\n",
    "empty columns": lambda: "".join(f",{line},,\n" for line in as_csv().splitlines()),
    "repeated header": lambda: _inserted(",".join(NAMES) + "\n", 50),
    "footer": lambda: as_csv() + "\nSource: the loan book\nPage 1 of 1\n",
    "padded footer": lambda: as_csv() + "Exported on,2025-01-01,,,,,,\n",
    "totals": lambda: as_csv() + "Total,5000000.5,600,,,,,\n",
    "spaces in the header": lambda: as_csv(names=[f" {name} " for name in NAMES]),
    "case of labels and groups": lambda: as_csv(
        spell={"sex": _sometimes(lambda v: f" {v.lower()} "), "approved": _sometimes(str.upper)}
    ),
    "full stop after labels": lambda: as_csv(spell={"approved": _sometimes("{}.".format)}),
    "booleans in capitals": lambda: as_csv(spell={"owner": lambda value: str(value).upper()}),
    "day first": lambda: _dates("%d/%m/%Y"),
    "month first": lambda: _dates("%m/%d/%y"),
    "dotted dates": lambda: _dates("%d.%m.%Y"),
    "year first": lambda: _dates("%Y/%m/%d"),
    "month names": lambda: _dates("%d %b %Y"),
    "month names first": lambda: _dates("%B %d, %Y"),
    "dates with times": lambda: _dates("%Y-%m-%dT01:00:00+01:00"),
    "dates with clock times": lambda: _dates("%m/%d/%Y 12:00 AM"),
}


def write(folder, content, name="table"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
