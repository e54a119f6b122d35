"""Fails if a proof's work is over 10% above its baseline, or if its optimum has changed.

python -m benchmarks.work [--record]

--record writes the baseline anew.
"""

import argparse
import json
from pathlib import Path

from benchmarks.suites.work import PROBLEMS, prove

BASELINE = Path(__file__).with_suffix(".json")
MOST_RISE = 0.1


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    outcomes = {name: prove(name) for name in PROBLEMS}
    counts = {name: {"objective": o.objective, "work": o.work} for name, o in outcomes.items()}
    if args.record:
        BASELINE.write_text(json.dumps(counts, indent=2) + "\n")
    baseline, failures = json.loads(BASELINE.read_text()), []
    for name, now in counts.items():
        rise = now["work"] / baseline[name]["work"] - 1
        print(f"{name:20}{now['work']:15,}{rise:+8.1%}")
        if now["objective"] != baseline[name]["objective"]:
            failures.append(f"The optimum of '{name}' has changed.")
        if rise > MOST_RISE:
            failures.append(f"The work of '{name}' has risen by {rise:.0%}.")
    raise SystemExit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
