import math
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from paritree.export.axes import Axis
from paritree.export.markup import text_width, wrap
from paritree.export.plots import frontier_svg, stream_svg


def find(svg, tag):
    return ElementTree.fromstring(svg).findall(f".//{{http://www.w3.org/2000/svg}}{tag}")


def dots(svg):
    return [circle for circle in find(svg, "circle") if len(circle)]


def corners(path):
    return [(float(x), float(y)) for x, y in re.findall(r"[ML](\S+) ([\d.]+)", path.get("d"))]


def test_a_frontier_rises_to_the_right_and_marks_its_trees():
    svg = frontier_svg([0.2, 0.0, 0.1], [0.9, 0.7, 0.8], proved=[True, True, False], chosen=2)
    low, middle, high = dots(svg)
    assert float(low.get("cx")) < float(middle.get("cx")) < float(high.get("cx"))
    assert float(low.get("cy")) > float(middle.get("cy")) > float(high.get("cy"))
    assert [dot.get("fill") == "#fff" for dot in dots(svg)] == [False, True, False]
    rings = [c for c in find(svg, "circle") if c.get("fill") == "none" and c.get("cx")]
    assert [ring.get("cx") for ring in rings] == [middle.get("cx")]


@pytest.mark.parametrize(
    ("disparities", "accuracies", "drawn"),
    [([], [], 0), ([0.0], [1.0], 1), ([None, math.nan, 0.1], [0.5, 0.5, 0.5], 1)],
)
def test_a_frontier_draws_only_its_defined_points(disparities, accuracies, drawn):
    assert len(dots(frontier_svg(disparities, accuracies, proved=[True] * 3))) == drawn


def test_a_long_stream_is_thinned_but_keeps_its_spike():
    rows = np.arange(1, 20_001)
    disparity = np.zeros(rows.size)
    disparity[12_345] = 0.4
    line = corners(find(stream_svg(rows, rows / 4e4, disparity, rows), "path")[1])
    assert len(line) < 1500
    assert len({y for _, y in line}) == 2


def test_an_undefined_figure_breaks_the_line():
    svg = stream_svg([1, 2, 3, 4], [1, 1, 1, 1], [0.1, None, -0.1, 0.0], [1, 1, 3, 3], bound=0.05)
    assert find(svg, "path")[1].get("d").count("M") == 2
    bounds = [line for line in find(svg, "line") if line.get("stroke-dasharray") and line.get("y1")]
    assert len(bounds) == 2


@pytest.mark.parametrize(
    "values", [[0.0], [0.5], [0.8262, 0.8374], [-0.3, 0.07], [0.91, 0.91001], [0, 1]]
)
def test_an_axis_covers_its_values_with_distinct_labels(values):
    axis = Axis.covering(values, "share", intervals=5)
    assert all(-1e-6 <= axis.position(value) <= 1 + 1e-6 for value in values)
    assert [float(axis.label(tick)[:-1]) / 100 for tick in axis.ticks] == pytest.approx(axis.ticks)


@pytest.mark.parametrize(
    "text", ["months_since_the_last_late_payment", "W" * 70, "申请人 的年收入" * 6]
)
def test_wrapping_loses_nothing_and_fits(text):
    lines = wrap(text, 12, 100)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(text_width(line, 12) for line in lines) <= 100
