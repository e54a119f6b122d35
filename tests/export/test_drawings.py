import itertools
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from paritree.text import printable
from random_trees import awkward_table, random_tree

SVG = "{http://www.w3.org/2000/svg}"


def squeezed(text):
    return "".join(text.split())


def words(svg):
    texts = ElementTree.fromstring(svg).iter(f"{SVG}text")
    return squeezed("".join(part for text in texts for part in text.itertext()))


def splits(tree):
    return [index for index, node in enumerate(tree.nodes) if not node.is_leaf]


@pytest.mark.parametrize("depth", range(7))
def test_svg_shows_every_branch_as_text_in_boxes_that_do_not_overlap(depth):
    table = awkward_table(300, 0)
    table["months since the last payment that was more than ninety days late " * 3] = table[
        "select"
    ]
    tree = random_tree(table, depth, depth)
    svg = tree.export("svg")
    shown = words(svg)
    for branch in itertools.chain(*map(tree.branches, splits(tree))):
        assert squeezed(printable(branch)) in shown

    root = ElementTree.fromstring(svg)
    tags = {node.tag.removeprefix(SVG) for node in root.iter()}
    assert tags == {"svg", "title", "rect", "path", "text", "tspan"}
    boxes = [
        [float(box.get(name)) for name in ("x", "y", "width", "height")]
        for box in root.findall(f"{SVG}rect")[1:]
    ]
    assert len(boxes) == len(tree.nodes) + tree.n_leaves
    for x, y, width, height in boxes:
        assert 0 < x < x + width < float(root.get("width"))
        assert 0 < y < y + height < float(root.get("height"))
    for (x, y, width, height), (u, v, across, down) in itertools.combinations(boxes, 2):
        assert x + width <= u or u + across <= x or y + height <= v or v + down <= y


@pytest.mark.parametrize(
    ("n_classes", "n_groups", "expected"),
    [
        (2, 2, lambda counts: f"{counts[1, 0]:,.0f} / {counts[1, 1]:,.0f}"),
        (2, 0, lambda counts: f"{counts[0, 0]:,.0f} / {counts[0, 1]:,.0f}"),
        (2, 9, lambda counts: f"{counts[:, 0].sum():,.0f} / {counts[:, 1].sum():,.0f}"),
        (30, 2, lambda counts: f"{counts.sum():,.0f}"),
    ],
)
def test_a_leaf_shows_as_many_counts_as_fit(n_classes, n_groups, expected):
    groups = tuple(f"group {index}" for index in range(n_groups))
    tree = random_tree(awkward_table(50, 0), 1, 0, classes=tuple(range(n_classes)), groups=groups)
    assert f">{expected(tree.counts[1])}<" in tree.export("svg")


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize("seed", range(3))
def test_graphviz_draws_names_and_values_as_they_are(seed):
    table = {name: values for name, values in awkward_table(300, 0).items() if " " in name}
    tree = random_tree(table, 5, seed)
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=tree.export("dot").encode(), capture_output=True, check=True
    )
    shown = words(drawn.stdout)
    assert drawn.stdout.count(b'class="node"') == len(tree.nodes)
    for index in splits(tree):
        assert squeezed(printable(tree.branches(index)[0])) in shown


def test_a_notebook_gets_the_drawing_and_text_is_the_printed_tree():
    tree = random_tree(awkward_table(50, 0), 2, 0)
    assert ElementTree.fromstring(tree._repr_svg_()).tag == f"{SVG}svg"
    assert tree.export("text") == str(tree)


def test_a_misspelt_format_gets_the_nearest():
    with pytest.raises(ValueError, match="Did you mean 'onnx'"):
        random_tree(awkward_table(50, 0), 1, 0).export("onx")
