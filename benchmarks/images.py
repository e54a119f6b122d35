"""Draw the README's pictures from real fits on Adult, into docs/images."""

from pathlib import Path

import paritree
from benchmarks.suites.tables import adult_table
from paritree.export.plots import frontier_svg
from paritree.model.atomic import write_atomically

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "images"
DEPTH = 3
BOUND = 0.05
BOUNDS = [percent / 100 for percent in range(1, 19)]


def main():
    X, y, sex = adult_table()
    points = paritree.frontier(
        X, y, sensitive_features=sex, max_depth=DEPTH, disparities=BOUNDS, time_limit=None
    )
    chosen = BOUNDS.index(BOUND)
    results = [point.result_ for point in points]
    plot = frontier_svg(
        [result.disparity for result in results],
        [result.accuracy for result in results],
        proved=[result.status == "optimal" for result in results],
        chosen=chosen,
        title=f"Adult at depth {DEPTH}: the best tree for each bound from 1% to {BOUNDS[-1]:.0%}",
        x_label="Gap in selection rate between the sexes",
    )
    FOLDER.mkdir(exist_ok=True)
    write_atomically(FOLDER / "adult-frontier.svg", plot + "\n")
    write_atomically(FOLDER / "adult-tree.svg", points[chosen].tree_.export("svg") + "\n")
    print(results[chosen])


if __name__ == "__main__":
    main()
