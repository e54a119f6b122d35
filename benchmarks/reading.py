"""How reading and encoding a file grow with its rows: `python -m benchmarks.reading`.

Census is repeated ten times. Its values repeat too, so a second table has none that do.
`--once` leaves out the tenfold tables.
"""

import gzip
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.datasets import DATA
from benchmarks.peers.child import run_capped

CENSUS_ROWS = 299_285
CAP_SECONDS = 1800


def write_census(file, times):
    header, body = gzip.decompress((DATA / "census.csv.gz").read_bytes()).split(b"\n", 1)
    file.write(header + b"\n")
    file.writelines([body] * times)


def write_distinct(file, times):
    random = np.random.default_rng(0)
    file.write(b"a,b,c,d,e,income\n")
    for _ in range(times):
        values = random.normal(size=(CENSUS_ROWS, 6))
        np.savetxt(file, np.c_[values[:, :5], values[:, 5] > 0], ["%.9f"] * 5 + ["%d"], ",")


def prepare(path):
    from paritree.io import read_table
    from paritree.problem.cases import Cases
    from paritree.problem.dataset import read_dataset

    def work():
        start, began = time.process_time(), time.perf_counter()
        table = read_table(path)
        features = table.features([name for name in table.sheet.columns if name != "income"])
        labels = table.categories("income", labels=True)
        del table
        read, elapsed = time.process_time(), time.perf_counter() - began
        _ = read_dataset(Cases(features, labels))[0].table
        encode = time.process_time() - read
        return {"rows": len(labels), "wall": elapsed, "read": read - start, "encode": encode}

    return work, dict


def main():
    tables = {"census": write_census} if DATA.is_dir() else {}
    tables["all distinct"] = write_distinct
    print("table               rows   read, s   its CPU, s   encode, s   peak, MB")
    for name, write in tables.items():
        for times in (1,) if "--once" in sys.argv else (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "table.csv")
                with path.open("wb") as file:
                    write(file, times)
                timing = run_capped(prepare, path, cap=CAP_SECONDS)
            figures = *timing.facts.values(), (timing.added_bytes or np.nan) / 2**20
            print("{:14}{:10,}{:10.2f}{:13.2f}{:12.2f}{:11.0f}".format(name, *figures), flush=True)


if __name__ == "__main__":
    main()
