"""The report's page, and its sections on the tree and the fit."""

import re
from collections.abc import Iterator
from importlib.resources import files

from paritree import __version__
from paritree.auditing.proxies import find_proxies
from paritree.data import describe_value
from paritree.export.markup import Markup, element, join
from paritree.export.svg import to_svg
from paritree.model import Model, Result, Tree
from paritree.model.atomic import PathLike, write_atomically
from paritree.report import audits, comparisons
from paritree.report.parts import card, note, paragraph, section, table
from paritree.report.policy import policy_section
from paritree.text import describe_figure, describe_share, describe_weight
from paritree.validation.cost import cost_of_fairness
from paritree.validation.evidence import Evidence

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


def save_report(evidence: Evidence, path: PathLike) -> None:
    write_atomically(path, render(evidence).encode(errors="replace"))


def render(evidence: Evidence) -> str:
    """The whole HTML file."""
    subject = "A search for a fairer tree" if evidence.alternative else "A decision tree"
    title = subject + (f" on {evidence.source}" if evidence.source else "")
    body = [element("h1", title), *_sections(evidence)]
    if evidence.notes:
        items = (element("li", text) for text in evidence.notes)
        body.append(section("Notices", element("ul", *items)))
    body += [
        _recipe(evidence),
        note("This report gives measurements. It is no finding that any law or policy is met."),
    ]
    style = Markup(files(__package__).joinpath("style.css").read_text(encoding="utf-8"))
    head = element("head", _HEAD, element("title", title), element("style", style))
    page = element("html", head, element("body", Markup("\n".join(body))), lang="en")
    return f"<!doctype html>\n{page}\n"


def _sections(evidence: Evidence) -> Iterator[Markup]:
    model = evidence.model
    if model is not None:
        yield _introduction(model)
    yield element("div", *_cards(evidence), class_="cards")
    if evidence.alternative is not None:
        yield comparisons.alternative_section(evidence.alternative, evidence)
    if model is None:
        yield policy_section(None, evidence.settings)
        return
    tree, result = model.tree, model.result
    yield _drawing(tree)
    yield _proof(result, evidence.settings.get("max_depth"))
    yield policy_section(model, evidence.settings)
    if result.groups:
        yield audits.training_section(
            result, evidence.training.audit if evidence.training else None
        )
    if result.groups or evidence.holdout:
        yield audits.holdout_section(evidence.holdout, evidence.set_aside, tree.weighted)
    if evidence.periods is not None:
        yield comparisons.periods_section(evidence.periods)
    if evidence.cross_validation is not None:
        yield comparisons.folds_section(evidence.cross_validation)
    if result.groups:
        yield comparisons.cost_section(result, evidence.unconstrained)
    if tree.depth or tree.scores:
        yield _columns(tree)
    if result.groups:
        yield audits.proxy_section(find_proxies(tree))


def _introduction(model: Model) -> Markup:
    tree, result = model.tree, model.result
    target = f", a label of {model.target}" if model.target else ""
    groups = f" The groups come from {' and '.join(model.sensitive)}." * bool(model.sensitive)
    favourable = " or ".join(describe_value(tree.classes[index]) for index in tree.positive)
    weighted = (
        f" The rows have a total weight of {describe_weight(tree.counts[0].sum())}. Every rate, "
        "share and objective on them is weighted; only a figure that is called rows counts rows."
    )
    return paragraph(
        f"Depth {tree.depth}, {tree.n_leaves:,} {'leaves' if tree.depth else 'leaf'}, "
        f"{result.rows:,} training rows. The favourable decision is ",
        element("b", favourable),
        f"{target}.{groups}{weighted * tree.weighted}",
    )


def _cards(evidence: Evidence) -> Iterator[Markup]:
    if (found := evidence.alternative) is not None:
        none = found.lower_bound >= found.incumbent_disparity
        answer = "found" if found.improves else "none" if none else "not settled"
        detail = f"the incumbent's disparity is {describe_figure(found.incumbent_disparity)}"
        yield card("Fairer alternative", answer, detail)
    if evidence.model is None:
        return
    result, unconstrained = evidence.model.result, evidence.unconstrained
    proved = result.status == "optimal"
    status = element("span", result.status, class_="good" if proved else "doubt")
    bound = f"not proved; lower bound {describe_weight(result.lower_bound)}"
    yield card("Status", status, "no allowed tree is better" if proved else bound)
    objective = f"objective {describe_weight(result.objective)}"
    yield card("Training accuracy", describe_share(result.accuracy), objective)
    if result.groups and (result.max_disparity is not None or result.min_ratio is None):
        limit = "none" if result.max_disparity is None else f"at most {result.max_disparity:.4g}"
        yield card("Training disparity", describe_figure(result.disparity), f"bound: {limit}")
    if result.min_ratio is not None:
        limit = f"bound: at least {result.min_ratio:g}"
        yield card("Training ratio", describe_figure(result.ratio), limit)
    if (held := evidence.holdout) is not None and held.audit is not None and held.audit.verdict:
        heading = "Held-out verdict" if evidence.set_aside else "Verdict on other rows"
        yield card(heading, audits.verdict(held.audit.verdict), f"on {held.rows:,} rows")
    if (periods := evidence.periods) is not None and periods.verdict:
        worst = f"the worst of {len(periods.periods):,}"
        yield card(f"Verdict by {periods.column}", audits.verdict(periods.verdict), worst)
    if unconstrained is not None:
        points, unit = cost_of_fairness(result, unconstrained)
        proof = "" if proved and unconstrained.status == "optimal" else ", not proved"
        yield card("Cost of fairness", f"{points:.2f} points", f"of {unit}{proof}")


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
    meaning = "The objective sums the errors, or the costs of the decisions, and any leaf penalty."
    return section(
        "The proof", *parts, note(f"{meaning} Solver: {result.solver}, {result.seconds:.2f}\xa0s.")
    )


def _columns(tree: Tree) -> Markup:
    names, importances = tree.schema.names, tree.feature_importances
    ranked = sorted(tree.used_columns, key=lambda column: -importances[column])
    parts = [
        table(["Column", "Importance"], ([names[at], f"{importances[at]:.1%}"] for at in ranked)),
        note("A column's importance is its share of the fall in Gini impurity over the splits."),
    ]
    if (scores := tree.scores) is not None:
        more = [names[column] for column in scores.used_columns if column not in ranked]
        parts.append(
            paragraph(
                f"Scores come from the same tree grown on to {scores.n_leaves:,} leaves"
                f"{', which also uses ' * bool(more)}{', '.join(more)}. They change no decision, "
                "and neither the proof nor the bounds on the groups cover them."
            )
        )
    return section("The columns", *parts)


def _recipe(evidence: Evidence) -> Markup:
    items = (element("li", element("code", f"{k} = {v!r}")) for k, v in evidence.settings.items())
    return section(
        "To repeat it",
        paragraph(f"Use paritree {__version__}."),
        *(
            paragraph(f"The SHA-256 of {what} is ", element("code", digest))
            for what, digest in evidence.hashes
        ),
        _preformatted(evidence.command) if evidence.command else "",
        element("ul", *items, class_="settings"),
    )


def _preformatted(text: str) -> Markup:
    return element("pre", Markup("\n".join(join(line) for line in text.split("\n"))))
