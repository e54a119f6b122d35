"""Pickle each public fitted object of the installed release, with what it shows and decides.

Run it once for each release: `PYTHONPATH=tests python tests/golden/make_pickles.py`.
"""

import json
import pickle
from pathlib import Path

import paritree
from oracles.loans import loans
from paritree import river

X, y, sex = loans(600)
NEW_X, NEW_Y, NEW_SEX = loans(60, seed=1)


def rows(columns):
    cells = zip(*(values.tolist() for values in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in cells]


def grades(columns):
    return {"grade": ["ABCDE"[int(age) % 5] for age in columns["age"]]}


def fitted():
    classifier = paritree.FairTreeClassifier(
        2, max_disparity=0.1, selection_rate=(0.2, 0.8), pos_label=1
    )
    classifier.fit(X, y, sensitive_features=sex)
    stream = paritree.FairHoeffdingTreeClassifier(max_disparity=0.1, grace_period=50, delta=0.1)
    ensemble = paritree.FairWindowEnsemble(window=250, n_trees=2)
    adapter = river.FairHoeffdingTreeClassifier(max_disparity=0.1, grace_period=50, delta=0.1)
    for row, label, group in zip(rows(X), y.tolist(), sex.tolist(), strict=True):
        adapter.learn_one(row, label, group)
    run = paritree.prequential(stream, X, y, sensitive_features=sex, window=200)
    rules = [
        paritree.Parity("sex", max_disparity=0.1),
        paritree.SelectedMean("age", at_most=55),
        paritree.SelectedTotal("age", at_least=1000),
        paritree.ColumnBudget(2),
    ]
    policy = paritree.FairTreeClassifier(
        2,
        constraints=rules,
        monotonic_cst={"income": 1},
        max_leaf_nodes=3,
        score_depth=3,
        pos_label=1,
    ).fit(X, y, sensitive_features={"sex": sex})
    return {
        "classifier": classifier,
        "policy": policy,
        "classes": paritree.FairTreeClassifier(2).fit(X, y + (X["age"] > 50)),
        "reasons": policy.reasons(NEW_X),
        "principal_reasons": policy.principal_reasons(NEW_X),
        "sets": paritree.FairTreeClassifier(1, category_sets=True).fit(grades(X), X["age"] % 5 < 2),
        "near_optimal": paritree.near_optimal(X, y, max_depth=2, max_accuracy_loss=0.2, k=3),
        "alternative": paritree.least_disparate(
            X, y, X["income"] > 50, sensitive_features=sex, max_depth=2
        ),
        "model": paritree.PreparedTable(X, y, sensitive_features=sex).fit(
            max_depth=2, min_ratio=0.8, pos_label=1
        ),
        "tree": classifier.tree_,
        "result": classifier.result_,
        "frontier": paritree.frontier(X, y, sensitive_features=sex, disparities=[0.2, 0.02]),
        "audit": paritree.audit(
            y, classifier.predict(X), sensitive_features=sex, min_ratio=0.8, pos_label=1
        ),
        "proxies": paritree.find_proxies(
            paritree.FairTreeClassifier(1).fit(X, y, sensitive_features=sex).tree_
        ),
        "stream": stream,
        "ensemble": ensemble.fit(X, y, sensitive_features=sex),
        "river": adapter,
        "run": run,
    }


def observe(name, thing):
    """What a program sees of the object. A stream also learns on."""
    if name == "classifier":
        return [*observe("tree", thing), thing.get_params(), thing.result_.to_dict()]
    if name in ("policy", "classes"):
        rules = [rule.to_dict() for rule in thing.constraints or ()]
        return [*observe("tree", thing), rules, thing.result_.to_dict()]
    if name == "sets":
        return [str(thing.tree_), thing.predict(grades(NEW_X)).tolist()]
    if name == "near_optimal":
        return [thing.complete, *(observe("policy", model) for model in thing)]
    if name in ("reasons", "principal_reasons"):
        return [list(map(str, reasons)) for reasons in thing]
    if name == "alternative":
        return [thing.to_dict(), observe("classifier", thing.model)]
    if name == "tree":
        return [thing.predict(NEW_X).tolist(), thing.predict_proba(NEW_X).tolist()]
    if name == "model":
        return [thing.predict(NEW_X).tolist(), thing.settings, thing.result.to_dict()]
    if name == "frontier":
        return [observe("classifier", model) for model in thing]
    if name in ("result", "audit"):
        return thing.to_dict()
    if name == "run":
        return repr(thing)
    if name == "proxies":
        return [proxy.to_dict() for proxy in thing]
    decisions = []
    for row, label, group in zip(rows(NEW_X), NEW_Y.tolist(), NEW_SEX.tolist(), strict=True):
        decisions.append(thing.predict_one(row, group))
        thing.learn_one(row, label, group)
    return decisions


if __name__ == "__main__":
    folder = Path(__file__).parent / f"pickles-{paritree.__version__}"
    folder.mkdir(exist_ok=True)
    seen = {}
    for name, thing in fitted().items():
        (folder / f"{name}.pickle").write_bytes(saved := pickle.dumps(thing))
        seen[name] = observe(name, pickle.loads(saved))
    (folder / "seen.json").write_text(json.dumps(seen) + "\n")
