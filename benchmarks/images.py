"""Draw the README's pictures from real fits on Adult, into docs/images."""

from pathlib import Path

import paritree
from paritree.export.plots import frontier_svg
from paritree.model.atomic import write_atomically

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "images"
DEPTH = 3
BOUND = 0.05
BOUNDS = [halves / 200 for halves in range(1, 12)]
STEPS = {"education-num": 1, "hours-per-week": 5, "capital-gain": 1000, "capital-loss": 500}
POLICY = {
    "pos_label": ">50K",
    "min_samples_leaf": 0.01,
    "monotonic_cst": dict.fromkeys(STEPS, 1),
    "thresholds": STEPS,
}


def main():
    X, y, sex = paritree.load_adult()
    X = {name: X[name] for name in STEPS}
    points = paritree.frontier(
        X, y, sensitive_features=sex, max_depth=DEPTH, disparities=BOUNDS, time_limit=None, **POLICY
    )
    chosen = BOUNDS.index(BOUND)
    results = [point.result_ for point in points]
    plot = frontier_svg(
        [result.disparity for result in results],
        [result.accuracy for result in results],
        proved=[result.status == "optimal" for result in results],
        chosen=chosen,
    )
    FOLDER.mkdir(exist_ok=True)
    write_atomically(FOLDER / "adult-frontier.svg", plot + "\n")
    write_atomically(FOLDER / "adult-tree.svg", points[chosen].tree_.export("svg") + "\n")
    print(results[chosen])


if __name__ == "__main__":
    main()
