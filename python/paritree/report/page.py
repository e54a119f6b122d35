"""The report's page, and its sections on the tree and the fit."""

import re
from collections.abc import Mapping, Sequence
from importlib.resources import files

from paritree import __version__
from paritree.auditing.proxies import Proxy
from paritree.auditing.result import Audit
from paritree.data import describe_value
from paritree.export.markup import Markup, element, join
from paritree.export.svg import to_svg
from paritree.model import Result, Tree
from paritree.report import audits
from paritree.report.parts import card, figure, note, paragraph, section, share, table
from paritree.text import describe_weight

_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
)
_WITHOUT_PROOF = {
    "time_limit": "The time limit came before a proof.",
    "memory_limit": "The memory limit came before a proof.",
    "interrupted": "The fit was interrupted before a proof.",
    "unproved": "The solver finished, but on a form of the problem that gives no proof.",
}


def render(
    tree: Tree,
    result: Result,
    *,
    settings: Mapping[str, object],
    data_name: str,
    data_sha256: str,
    command: str | None = None,
    training: Audit | None = None,
    holdout: Audit | None = None,
    unconstrained: Result | None = None,
    proxies: Sequence[Proxy] = (),
    notes: Sequence[str] = (),
) -> str:
    """The whole HTML file.

    `unconstrained` is the same fit without its bounds on the groups. `notes` are what was assumed
    in reading the data, and the fit's warnings.
    """
    title = f"A decision tree fitted to {data_name}"
    favourable = " or ".join(describe_value(tree.classes[index]) for index in tree.positive)
    body = [
        element("h1", title),
        paragraph(
            f"Depth {tree.depth}, {tree.n_leaves:,} {'leaves' if tree.depth else 'leaf'}, "
            f"{result.rows:,} training rows. The favourable decision is ",
            element("b", favourable),
        ),
        _summary(result, holdout, unconstrained),
        _drawing(tree),
        _proof(result, settings.get("max_depth")),
    ]
    if result.groups:
        body += [audits.training_section(result, training), audits.holdout_section(holdout)]
        body += [_cost(result, unconstrained), audits.proxy_section(proxies)]
    if notes:
        body.append(section("Notices", element("ul", *(element("li", text) for text in notes))))
    body += [
        _recipe(settings, data_name, data_sha256, command),
        note("This report gives measurements. It is no finding that any law or policy is met."),
    ]
    style = Markup(files(__package__).joinpath("style.css").read_text(encoding="utf-8"))
    head = element("head", _HEAD, element("title", title), element("style", style))
    page = element("html", head, element("body", Markup("\n".join(body))), lang="en")
    return f"<!doctype html>\n{page}\n"


def _summary(result: Result, holdout: Audit | None, unconstrained: Result | None) -> Markup:
    proved = result.status == "optimal"
    status = element("span", result.status, class_="good" if proved else "doubt")
    bound = f"lower bound {describe_weight(result.lower_bound)}"
    cards = [
        card("Status", status, "no allowed tree is better" if proved else f"not proved; {bound}"),
        card(
            "Training accuracy", share(result.accuracy), f"{describe_weight(result.errors)} errors"
        ),
    ]
    if result.groups and (result.max_disparity is not None or result.min_ratio is None):
        limit = "none" if result.max_disparity is None else f"at most {result.max_disparity:g}"
        cards.append(card("Training disparity", figure(result.disparity), f"bound: {limit}"))
    if result.min_ratio is not None:
        limit = f"bound: at least {result.min_ratio:g}"
        cards.append(card("Training ratio", figure(result.ratio), limit))
    if holdout is not None:
        verdict = audits.verdict(holdout.verdict) if holdout.verdict else "no bound"
        cards.append(card("Held-out verdict", verdict, f"on {holdout.rows:,} rows"))
    if unconstrained is not None:
        points = f"{100 * (unconstrained.accuracy - result.accuracy):.2f} points"
        proof = "" if proved and unconstrained.status == "optimal" else ", not proved"
        cards.append(card("Cost of fairness", points, f"of training accuracy{proof}"))
    return element("div", *cards, class_="cards")


def _drawing(tree: Tree) -> Markup:
    drawing = Markup(to_svg(tree))
    width = int(re.findall(r'width="(\d+)"', drawing[: drawing.index(">")])[0])
    # It shrinks to fit the page while its text stays legible, and scrolls after that.
    fitted = f"max-width: {width}px; min-width: {round(0.7 * width)}px"
    return section(
        "The tree",
        note(
            "Read from left to right. A leaf may decide against most of its rows, where a bound or "
            "a cost calls for it."
        ),
        element("div", element("div", drawing, class_="drawing", style=fitted), class_="scroll"),
        element("details", element("summary", "As text"), _preformatted(str(tree))),
    )


def _proof(result: Result, max_depth: object) -> Markup:
    trees = "tree" if max_depth is None else f"tree of depth {max_depth} or less"
    claim = f"{trees} that meets the constraints on the training rows has an objective below"
    if result.status == "optimal":
        statement = f"It is proved that no {claim} this one's {describe_weight(result.objective)}."
    else:
        statement = (
            f"{_WITHOUT_PROOF[result.status]} This is the best tree found: it meets the "
            f"constraints, with an objective of {describe_weight(result.objective)}. No {claim} "
            f"{describe_weight(result.lower_bound)}."
        )
    parts = [paragraph(statement)]
    if result.confidence is not None:
        parts.append(
            paragraph(
                f"The bounds were to hold on new data with {100 * result.confidence:g}% "
                "confidence. The figures above describe the rows and the tightened bounds that "
                "were solved."
            )
        )
    meaning = "The objective counts the errors, with any weights, class costs and leaf penalty."
    return section(
        "The proof", *parts, note(f"{meaning} Solver: {result.solver}, {result.seconds:.2f} s.")
    )


def _cost(result: Result, unconstrained: Result | None) -> Markup:
    heading = "The cost of fairness"
    meaning = note(
        "Disparity is the highest group's rate minus the lowest, and the ratio is the lowest over "
        f"the highest. They compare the {audits.compared_rates(result.fairness)}."
    )
    fits = {"This tree": result}
    if unconstrained is None:
        bounded = result.max_disparity is not None or result.min_ratio is not None
        statement = "No tree was fitted to compare with." if bounded else "The fit had no bound."
    else:
        fits["Without the bounds"] = unconstrained
        least = max(0, result.lower_bound - unconstrained.objective)
        most = result.objective - unconstrained.lower_bound
        if result.rows != unconstrained.rows:  # some were set aside to test the bounds
            statement = (
                f"This tree was fitted to {result.rows:,} of the {unconstrained.rows:,} rows, so "
                "compare the accuracies and not the errors."
            )
        elif result.status == unconstrained.status == "optimal":
            statement = f"The bounds raise the best possible objective by {describe_weight(most)}."
        else:
            statement = (
                f"The bounds raise the best possible objective by {describe_weight(least)} to "
                f"{describe_weight(most)}. Proofs for both trees would settle the figure."
            )
    rows = (
        [
            *(name, share(fit.accuracy), describe_weight(fit.errors), figure(fit.disparity)),
            *(figure(fit.ratio), share(fit.selection_rate), fit.status),
        ]
        for name, fit in fits.items()
    )
    headings = ["", "Accuracy", "Errors", "Disparity", "Ratio", "Selected", "Status"]
    return section(heading, paragraph(statement), table(headings, rows), meaning)


def _recipe(
    settings: Mapping[str, object], data_name: str, data_sha256: str, command: str | None
) -> Markup:
    items = (element("li", element("code", f"{k} = {v!r}")) for k, v in settings.items())
    return section(
        "To repeat the fit",
        paragraph(
            f"Use paritree {__version__}. The SHA-256 of {data_name} is ",
            element("code", data_sha256),
        ),
        _preformatted(command) if command else "",
        element("ul", *items, class_="settings"),
    )


def _preformatted(text: str) -> Markup:
    return element("pre", Markup("\n".join(join(line) for line in text.split("\n"))))
