"""How reading and encoding a file grow with its rows: `python -m benchmarks.reading`.

Census is repeated ten times. Its values repeat too, so a second table has none that do.
"""

import gzip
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
    from paritree.problem.dataset import read_dataset

    def work():
        start = time.process_time()
        table = read_table(path)
        features = table.features([name for name in table.sheet.columns if name != "income"])
        labels = table.categories("income", labels=True)
        del table
        read = time.process_time()
        _ = read_dataset(features, labels)[0].table
        return {"rows": len(labels), "read": read - start, "encode": time.process_time() - read}

    return work, dict


def main():
    tables = {"census": write_census} if DATA.is_dir() else {}
    tables["all distinct"] = write_distinct
    print(f"{'table':14}{'rows':>10}{'read, s':>10}{'encode, s':>11}{'peak, MB':>10}  (CPU time)")
    for name, write in tables.items():
        figures = []
        for times in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "table.csv")
                with path.open("wb") as file:
                    write(file, times)
                timing = run_capped(prepare, path, cap=CAP_SECONDS)
            rows, read, encode = timing.facts.values()
            megabytes = (timing.added_bytes or np.nan) / 2**20
            print(f"{name:14}{rows:10,}{read:10.2f}{encode:11.2f}{megabytes:10.0f}", flush=True)
            figures.append(np.array([rows, read, encode, megabytes]))
        print("{:14}{:9.1f}x{:9.1f}x{:10.1f}x{:9.1f}x".format("", *figures[1] / figures[0]))


if __name__ == "__main__":
    main()
