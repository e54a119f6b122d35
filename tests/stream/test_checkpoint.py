import json
import random
import zlib

import pytest

import paritree
from paritree import FairHoeffdingTreeClassifier, FairWindowEnsemble
from streams import applications

DATA = applications(300, seed=5, messy=True)
GOLDEN = [f"stream{kind}-v{version}.checkpoint" for version in "123" for kind in ("", "-ensemble")]


def go_on(golden, name):
    """The model, the decisions that it makes next, and those that it made when it was saved."""
    model = paritree.load(golden / name)
    saved = json.loads((golden / "stream-v1-rows.json").read_text())
    run = paritree.prequential(model, saved["X"], saved["y"], sensitive_features=saved["group"])
    return model, "".join(map(str, run.predictions)), saved[name]


@pytest.mark.parametrize("name", [*GOLDEN[1::2], GOLDEN[-2]])
def test_a_checkpoint_opens_and_goes_on_as_it_did(golden, name):
    _, now, then = go_on(golden, name)
    assert now == then


def test_a_version_2_checkpoint_keeps_all_that_it_learnt(golden):
    # The figures are that version's own. Its multipliers decide the same until their next step.
    saved = json.loads((golden / "stream-v1-rows.json").read_text())
    model, then = paritree.load(golden / GOLDEN[2]), saved["version 2"]
    assert model.split_on_sensitive
    assert model._stream.kernel.summary().disparity == then["disparity"]
    assert "".join(map(str, model.predict(saved["X"]))) == then["predictions"]
    assert model.predict_proba(saved["X"])[:20, 1] == pytest.approx(then["probabilities"])


def test_a_version_1_checkpoint_with_a_bound_keeps_its_tree_and_its_counts(golden):
    # Its controller overruled other rows. The figures are that version's own.
    saved = json.loads((golden / "stream-v1-rows.json").read_text())
    summary = paritree.load(golden / GOLDEN[0])._stream.kernel.describe()[0][0]
    assert [n for group in summary.outcomes for n in group.scored] == saved["outcomes"]
    assert summary.disparity == saved["disparity"]
    model, _, _ = go_on(golden, GOLDEN[0])
    assert model.predict_proba(saved["X"])[:20, 1] == pytest.approx(saved["probabilities"])
    data = applications(20_000, seed=6, messy=True)
    run = paritree.prequential(model, data.X, data.y, sensitive_features=data.group, window=10_000)
    assert run.windows[-1].disparity <= 0.05


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (-1.0, 1.0), (b"a", b"b")])
@pytest.mark.parametrize("make", [FairHoeffdingTreeClassifier, FairWindowEnsemble])
def test_labels_keep_their_type(tmp_path, labels, make):
    model = make(categorical_features=["x"]).fit({"x": [1, 2.5]}, labels)
    model.save(tmp_path / "saved")
    loaded = paritree.load(tmp_path / "saved")
    assert type(loaded) is make
    assert repr(loaded.classes_.tolist()) == repr(list(labels))


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "new").write_bytes(b"paritree-stream 4\nanything")
    with pytest.raises(ValueError, match="Upgrade paritree"):
        paritree.load(tmp_path / "new")


def mutated(content, rng):
    content = bytearray(content)
    at = rng.randrange(len(content) if rng.random() < 0.7 else min(120, len(content)))
    way = rng.randrange(4)
    if way == 0:
        del content[at : at + rng.choice([1, 9, len(content)])]
    elif way == 1:
        content[at:at] = rng.randbytes(rng.randint(1, 9))
    else:
        content[at] ^= 1 << rng.randrange(8)
    return bytes(content)


def fnv(content):
    value = 0xCBF29CE484222325
    for byte in content:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value.to_bytes(8, "little")


def opens_and_works(path, head, snapshot):
    """Writes a file whose checksum is right, so that the checks behind it are reached."""
    path.write_bytes(head + snapshot + zlib.crc32(head + snapshot).to_bytes(4, "little"))
    try:
        model = paritree.load(path)
        model.partial_fit(DATA.X, DATA.y, sensitive_features=DATA.group)
        assert len(model.predict(DATA.X, sensitive_features=DATA.group)) == len(DATA)
        assert all(map(str, getattr(model, "trees_", None) or [model.tree_]))
    except ValueError:
        return False
    return True


@pytest.mark.slow
@pytest.mark.parametrize("name", GOLDEN)
def test_any_damage_is_noticed(golden, tmp_path, name):
    content, rng = (golden / name).read_bytes(), random.Random(0)
    for _ in range(200):
        (tmp_path / "bad").write_bytes(mutated(content, rng))
        with pytest.raises(ValueError, match=r"damaged|not a stream checkpoint|Upgrade"):
            paritree.load(tmp_path / "bad")


@pytest.mark.slow
@pytest.mark.parametrize("name", GOLDEN[:3])
def test_fuzzed_snapshots_are_refused_or_work(golden, tmp_path, name):
    first, line, rest = (golden / name).read_bytes().split(b"\n", 2)
    rng, outcomes = random.Random(1), set()
    for _ in range(400):
        body = mutated(rest[:-12], rng)
        outcomes.add(opens_and_works(tmp_path / "f", b"%b\n%b\n" % (first, line), body + fnv(body)))
    assert outcomes == {True, False}


def places(holder):
    for key in range(len(holder)) if isinstance(holder, list) else holder:
        yield holder, key
        if isinstance(holder[key], list | dict):
            yield from places(holder[key])


@pytest.mark.slow
def test_every_field_of_the_wrong_shape_is_refused_or_works(golden, tmp_path):
    first, line, rest = (golden / GOLDEN[0]).read_bytes().split(b"\n", 2)
    document, outcomes = json.loads(line), set()
    for holder, key in list(places(document)):
        original = holder[key]
        for holder[key] in (None, True, -1, 10**400, float("nan"), "date", [], [[]], {}, {"a": 1}):
            head = b"%b\n%b\n" % (first, json.dumps(document).encode())
            outcomes.add(opens_and_works(tmp_path / "f", head, rest[:-4]))
        holder[key] = original
    assert outcomes == {True, False}
    assert not opens_and_works(tmp_path / "f", first + b"\n" + b"[" * 10**6 + b"\n", rest[:-4])
