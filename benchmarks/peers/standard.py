"""The field's own suites, each against its best solver. Both sides get the same array."""

import numpy as np

from benchmarks import problems
from benchmarks.peers import learners
from benchmarks.peers.scores import Ratio, errors, seconds
from benchmarks.problems import Problem, load_table

# Quicker problems time little but the call itself, so they are shown and not judged.
LEAST_STREED_SECONDS = 0.1
LEAST_LOOKAHEAD_SECONDS = 0.5


def binary(runner, scores):
    """the binary suite at depths 4 and 5, against pystreed"""
    _suite(runner, scores, "Binary", problems.BINARY, pystreed, 3, 10, LEAST_STREED_SECONDS)


def numeric(runner, scores):
    """the numeric suite at depth 3, and its largest tables at depth 2, against pycontree"""
    _suite(runner, scores, "Numeric, depth 3", problems.NUMERIC, learners.pycontree, 20, 80)
    _suite(runner, scores, "Numeric, depth 2", problems.MANY_ROWS, learners.pycontree, 20, 20)


def sparse(runner, scores):
    """trees with a leaf penalty and no depth, against imodels' FastSmallTree"""
    if ratios := _race_sparse(runner, scores, "Sparse", problems.SPARSE):
        overall = Ratio.geometric_mean(ratios)
        scores.row("geometric mean", *[""] * 5, overall, scores.at_least(overall, 4))


def hard_sparse(runner, scores):
    """the same, where FastSmallTree has no proof in 30 s"""
    _race_sparse(runner, scores, "Hard sparse", problems.HARD_SPARSE)


def lookahead(runner, scores):
    """the binary suite at depths 6 to 8, in the time that LicketySPLIT takes"""
    scores.table(
        "Deep trees in equal time, one thread",
        *("problem", "LicketySPLIT", "its errors", "paritree", "our errors", "target"),
    )
    tables = dict.fromkeys(problem.table for problem in problems.BINARY)
    for problem in runner.select([Problem(t, depth) for t in tables for depth in (6, 7, 8)]):
        its = runner.time(licketysplit, problem)
        if not its.finished:
            scores.row(problem.name, seconds(its), *[""] * 4)
            continue
        ours = runner.fit(paritree, problem, limit=max(its.seconds, LEAST_LOOKAHEAD_SECONDS))
        verdict = scores.judge("no more", ours.facts["errors"] <= its.facts["errors"])
        counts = [timing.facts["errors"] for timing in (its, ours)]
        scores.row(problem.name, seconds(its), counts[0], seconds(ours), counts[1], verdict)


def paritree(problem, limit):
    return _paritree(problem.table, max_depth=problem.depth, time_limit=limit)


def sparse_paritree(problem, limit, depth):
    return _paritree(problem.table, max_depth=depth, leaf_penalty=problem.penalty, time_limit=limit)


def _paritree(table, **params):
    from paritree import FairTreeClassifier

    X, y = _arrays(table)
    FairTreeClassifier(max_depth=1).fit(X[:20], np.arange(20) % 2)  # finishes the lazy imports
    model = FairTreeClassifier(n_jobs=1, **params)

    def describe(_):
        proved = model.result_.status == "optimal"
        return _facts(model, X, y, proved, model.leaf_penalty * (model.tree_.n_leaves - 1))

    return lambda: model.fit(X, y), describe


def fast_small_tree(problem, limit):
    from imodels import FastSmallTreeClassifier

    X, y = _arrays(problem.table)
    FastSmallTreeClassifier().fit(X[:20], np.arange(20) % 2)  # compiles it, or loads that
    model = FastSmallTreeClassifier(regularization=problem.penalty, time_limit=limit)

    def describe(_):
        return _facts(model, X, y, model.optimal_, problem.penalty * (model.n_leaves_ - 1))

    return lambda: model.fit(X, y), describe


def licketysplit(problem):
    from licketysplit import LicketySPLITClassifier

    X, y = _arrays(problem.table)

    def fit():  # a new model each time, since a fitted one keeps its cache
        model = LicketySPLITClassifier(lambda_leaf=0, depth_budget=problem.depth, lookahead_k=2)
        return model.fit(X, y)

    return fit, lambda model: _facts(model, X, y, proved=True)


def pystreed(problem, limit):
    from pystreed import STreeDClassifier

    X, y = _arrays(problem.table)

    def fit():  # a new model each time, since a fitted one keeps its cache
        model = STreeDClassifier(max_depth=problem.depth, cost_complexity=0, time_limit=limit)
        return model.fit(X, y)

    def describe(model):
        if not model.is_fitted():
            return {"finished": False}
        return _facts(model, X, y, model.fit_result.is_optimal())

    return fit, describe


def _arrays(table):
    X, y, _ = load_table(table)
    return np.ascontiguousarray(X, dtype=np.intc if table.startswith("binary/") else float), y


def _facts(model, X, y, proved, penalty=0):
    """A penalty, which is a share of the rows, counts as that many errors."""
    wrong = int((model.predict(X) != y).sum())
    return {"errors": round(wrong + penalty * len(y), 6), "finished": proved}


def _suite(runner, scores, title, listed, peer, each, mean, least_seconds=0):
    scores.table(
        f"{title}, one thread",
        *("problem", "errors", "optima", "paritree", peer.__name__, "ratio", "target"),
    )
    ratios = []
    for problem in runner.select(listed):
        ours, its = runner.fit(paritree, problem), runner.fit(peer, problem)
        ratio = Ratio.of(its, ours)
        optima = scores.compare_optima(problem.name, {"paritree": ours, peer.__name__: its})
        if its.finished and its.seconds <= least_seconds:
            verdict = f"none under {least_seconds:g} s"
        else:
            verdict = scores.at_least(ratio, each)
            # Where neither side has a proof, there is no ratio to take a mean of.
            ratios += [ratio] if ours.finished or its.finished else []
        scores.row(problem.name, errors(ours), optima, seconds(ours), seconds(its), ratio, verdict)
    if ratios:
        overall = Ratio.geometric_mean(ratios)
        scores.row("geometric mean", *[""] * 4, overall, scores.at_least(overall, mean))


def _race_sparse(runner, scores, title, listed):
    """Each ratio is to the slower of paritree's two fits."""
    scores.table(
        f"{title}, one thread",
        *("problem", "objective", "optima", "any depth", "depth 12", "FastSmallTree"),
        *("ratio", "target"),
    )
    ratios = []
    for problem in runner.select(listed):
        ours = {depth: runner.fit(sparse_paritree, problem, depth) for depth in (None, 12)}
        its = runner.fit(fast_small_tree, problem)
        optima = scores.compare_optima(problem.name, {**ours, "FastSmallTree": its})
        slower = max(ours.values(), key=lambda fit: (not fit.finished, fit.seconds or runner.cap))
        ratios.append(Ratio.of(its, slower))
        times = map(seconds, [*ours.values(), its])
        verdict = scores.at_least(ratios[-1], 1)
        scores.row(problem.name, errors(ours[None]), optima, *times, ratios[-1], verdict)
    return ratios
