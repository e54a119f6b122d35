"""One function for each group of targets. Each prints a table."""

import math

from benchmarks import problems
from benchmarks.peers import learners
from benchmarks.peers.child import Timing, run_capped
from benchmarks.peers.scores import Ratio, errors, seconds
from benchmarks.problems import Problem

ANYTIME_SECONDS = 30
THESIS_SECONDS = 1800


class Runner:
    """Runs the chosen problems, each learner once however many targets ask for it."""

    def __init__(self, chosen, cap):
        self.chosen = set(chosen)
        self.cap = cap
        self._timings = {}

    def select(self, listed):
        return [p for p in listed if not self.chosen or {p.name, p.table} & self.chosen]

    def fit(self, learner, problem, *settings, limit=None):
        limit = limit or self.cap
        key = (learner, problem, limit, settings)
        if key not in self._timings:
            self._timings[key] = run_capped(learner, problem, limit, *settings, cap=limit)
        return self._timings[key]

    def time(self, learner, problem, *settings):
        """For a learner that has no time limit of its own."""
        return run_capped(learner, problem, *settings, cap=self.cap)

    def repeat(self, problem, *settings):
        """For a ratio between two of paritree's fits, which must be repeated equally often."""
        return run_capped(
            learners.paritree, problem, self.cap, *settings, cap=self.cap, repeat_seconds=math.inf
        )


def unbounded(runner, scores):
    """no bound, against the faster of pycontree and pytrees-rs"""
    scores.table(
        "No bound, one thread",
        *("problem", "errors", "optima", "paritree", "pycontree", "pytrees-rs", "ratio", "target"),
    )
    ratios = []
    for problem in runner.select(problems.UNBOUNDED):
        peers = [learners.pycontree, learners.pytrees]
        first, second = peers[::-1] if problem in problems.CATEGORIES_ONLY else peers
        timings = {first: runner.fit(first, problem)}
        # Only the faster peer counts, so the other is stopped soon after it has lost.
        lost_after = min(1.1 * (timings[first].seconds or runner.cap), runner.cap)
        timings[second] = runner.fit(second, problem, limit=lost_after)
        best = min(timings.values(), key=lambda t: (not t.finished, t.seconds or runner.cap))
        named = {peer.__name__: timings[peer] for peer in peers}
        ratios.append(_race(runner, scores, problem, named, best, target=10))
    _mean(scores, ratios, target=25, blanks=5)


def bounded(runner, scores):
    """with a bound, against pystreed on all thresholds"""
    scores.table(
        "With a bound, one thread",
        *("problem", "errors", "optima", "paritree", "pystreed", "ratio", "target"),
    )
    ratios = []
    for problem in runner.select(problems.BOUNDED):
        peer = runner.fit(learners.pystreed, problem)
        ratios.append(_race(runner, scores, problem, {"pystreed": peer}, peer, target=30))
    _mean(scores, ratios, target=200, blanks=4)


def floor(runner, scores):
    """the least speed-up asked for on the real tables; it reuses the runs of the two above"""
    scores.table("The floor on real tables", "problem", "peer", "its time", "ratio", "target")
    for problem in runner.select(problems.REFERENCE):
        peer, target = (learners.pycontree, 5) if problem.bound is None else (learners.pystreed, 25)
        timing = runner.fit(peer, problem)
        ratio = Ratio.of(timing, runner.fit(learners.paritree, problem))
        scores.row(
            problem.name, peer.__name__, seconds(timing), ratio, scores.at_least(ratio, target)
        )


def large(runner, scores):
    """proofs on large tables, each against a peer's time on an easier problem"""
    scores.table(
        "Large proofs, one thread",
        *("problem", "errors", "paritree", "peak", "yardstick", "its time", "share", "target"),
    )
    for problem in runner.select(problems.LARGE):
        peer, easier, allowed, gigabytes = problems.LARGE[problem]
        if peer == "CART":
            yardstick = runner.time(learners.cart, easier)
        else:
            yardstick = runner.fit(learners.pycontree, easier)
        ours = runner.fit(learners.paritree, problem)
        share = Ratio.of(ours, yardstick)
        verdict = scores.at_most(share, allowed)
        if gigabytes:
            fits = ours.peak_bytes and ours.peak_bytes < gigabytes * 1e9
            verdict += "; " + scores.judge(f"under {gigabytes} GB", fits)
        cells = (seconds(ours), _megabytes(ours.peak_bytes), f"{peer} on {easier.name}")
        scores.row(problem.name, errors(ours), *cells, seconds(yardstick), share, verdict)


def threads(runner, scores):
    """two threads against one"""
    scores.table("Two threads", "problem", "optima", "one", "two", "ratio", "target")
    for problem in runner.select(problems.THREADS):
        one, two = runner.repeat(problem), runner.repeat(problem, 2)
        ratio = Ratio.of(one, two)
        verdict = scores.at_least(ratio, 1.8) if (one.seconds or 0) > 2 else "none under 2 s"
        optima = scores.compare_optima(problem.name, {"one thread": one, "two threads": two})
        scores.row(problem.name, optima, seconds(one), seconds(two), ratio, verdict)


def deep(runner, scores):
    """training errors of deep trees under a time limit"""
    scores.table("Deep trees, one thread", "problem", "limit", "errors", "against", "target")

    def judge(problem, limit, against, most):
        ours = runner.fit(learners.paritree, problem, limit=limit)
        found = ours.facts.get("errors")
        met = None if most is None else found is not None and found <= most
        target = "no figure" if most is None else f"at most {most:,}"
        scores.row(problem.name, f"{limit:g} s", errors(ours), against, scores.judge(target, met))

    for problem in runner.select(problems.ANYTIME):
        limit = min(ANYTIME_SECONDS, runner.cap)
        # It can overrun its limit, and has no tree to show if it is ended.
        peer = run_capped(learners.pytrees_anytime, problem, limit, cap=2 * limit)
        against = f"pytrees-rs, anytime, {seconds(peer).removeprefix('> ')}"
        judge(problem, limit / 3, against, peer.facts.get("errors"))
    for problem in runner.select([Problem("adult", 5, 0.05)]):
        judge(problem, min(10, runner.cap), "a fixed figure", 7700)
    for problem in runner.select([Problem("census", 5)]):
        greedy = runner.time(learners.cart, problem).facts.get("errors")
        judge(problem, min(60, runner.cap), "CART's errors less one", greedy and greedy - 1)


def predict(runner, scores):
    """batch prediction against scikit-learn's tree"""
    scores.table("Prediction", "problem", "paritree", "scikit-learn", "ratio", "target")
    for problem in runner.select(problems.PREDICT):
        ours = runner.time(learners.predict, problem, "paritree")
        peer = runner.time(learners.predict, problem, "scikit-learn")
        ratio = Ratio.of(peer, ours)
        scores.row(problem.name, seconds(ours), seconds(peer), ratio, scores.at_least(ratio, 1))


def scale(runner, scores):
    """ten times the rows"""
    scores.table(
        "Ten times the rows",
        *("problem", "a tenth", "all", "ratio", "target"),
        *("memory, a tenth", "all", "ratio", "target"),
    )
    for problem in runner.select(problems.SCALE):
        tenth, whole = runner.repeat(problem, 1, 10), runner.repeat(problem)
        time = Ratio.of(whole, tenth)
        added = tenth.added_bytes, whole.added_bytes
        memory = Ratio.exactly(added[1] / added[0]) if all(added) else Ratio()
        scores.row(
            *(problem.name, seconds(tenth), seconds(whole), time, scores.at_most(time, 12)),
            *(*map(_megabytes, added), memory, scores.at_most(memory, 12)),
        )


def streams(runner, scores):
    """the stream learner against River and MOA; left out if problems are named"""
    from benchmarks import stream_peers

    scores.table("Streams", "work", "peer", "paritree", "its time", "ratio", "target")
    for work, peer, its_seconds, our_seconds, target in (
        [] if runner.chosen else stream_peers.measure()
    ):
        its, ours = Timing(its_seconds, finished=True), Timing(our_seconds, finished=True)
        ratio = Ratio.of(its, ours)
        scores.row(work, peer, seconds(ours), seconds(its), ratio, scores.at_least(ratio, target))


def proofs(runner, scores):
    """the cells that the thesis leaves unproved, up to 30 minutes each; only when named"""
    scores.table("Long proofs, all threads", "problem", "errors", "lower bound", "time", "target")
    for problem in runner.select(problems.PROOFS):
        ours = runner.fit(learners.paritree, problem, -1, limit=THESIS_SECONDS)
        verdict = scores.judge("proved", ours.finished)
        scores.row(
            problem.name, errors(ours), ours.facts.get("lower_bound"), seconds(ours), verdict
        )


def _race(runner, scores, problem, peers, best, target):
    ours = runner.fit(learners.paritree, problem)
    timings = {"paritree": ours, **peers}
    ratio = Ratio.of(best, ours)
    optima = scores.compare_optima(problem.name, timings)
    verdict = scores.at_least(ratio, target)
    scores.row(problem.name, errors(ours), optima, *map(seconds, timings.values()), ratio, verdict)
    return ratio


def _mean(scores, ratios, target, blanks):
    if ratios:
        mean = Ratio.geometric_mean(ratios)
        scores.row("geometric mean", *[""] * blanks, mean, scores.at_least(mean, target))


def _megabytes(count):
    return "unknown" if count is None else f"{count / 1e6:,.0f} MB"
