"""Run other packages beside paritree, check that the optima agree, and print the ratios."""

import argparse
import os
import platform
import sys
import time
from importlib import metadata
from pathlib import Path

import paritree
from benchmarks import datasets
from benchmarks.peers import sections, standard
from benchmarks.peers.scores import Scores

SECTIONS = {
    section.__name__: section
    for section in (
        *(sections.unbounded, sections.bounded, sections.floor, sections.large, sections.threads),
        *(sections.deep, sections.scale, sections.predict, sections.streams, sections.proofs),
        *(standard.binary, standard.numeric, standard.sparse, standard.hard_sparse),
        standard.lookahead,
    )
}
PACKAGES = (
    "pycontree",
    "pytrees-rs",
    "pystreed",
    "imodels",
    "licketysplit",
    "scikit-learn",
    "river",
)


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.peers",
        description=__doc__,
        epilog="sections:\n" + "\n".join(f"  {k:12} {v.__doc__}" for k, v in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, metavar="NAME")
    parser.add_argument(
        "--problems", nargs="+", default=[], metavar="NAME", help="such as heart, or heart:2:0.05"
    )
    parser.add_argument(
        "--cap", type=float, default=100, metavar="S", help="seconds for one fit (default 100)"
    )
    args = parser.parse_args()
    try:
        versions = ", ".join(f"{name} {metadata.version(name)}" for name in PACKAGES)
    except metadata.PackageNotFoundError as error:
        parser.error(f'{error.name} is not installed: pip install ".[benchmark]"')
    if not datasets.DATA.is_dir():
        parser.error(f"The public tables are not in {datasets.DATA}.")

    start = time.perf_counter()
    print(f"{_processor()}, {os.cpu_count()} cores, Python {platform.python_version()}.")
    print(f"paritree {paritree.__version__}, {versions}.")
    print("Wall seconds; '>' marks a fit that was stopped without a proof.")
    runner, scores = sections.Runner(args.problems, args.cap), Scores()
    for name in args.sections or [name for name in SECTIONS if name != "proofs"]:
        SECTIONS[name](runner, scores)
    if not scores.rows:
        parser.error("No section that was chosen has such a problem. See benchmarks/problems.py.")
    scores.summary()
    print(f"The run took {(time.perf_counter() - start) / 60:.1f} minutes.")
    return 1 if scores.disagreements else 0


def _processor():
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.processor()


if __name__ == "__main__":
    sys.exit(main())
