"""The report's page, from its templates."""

import datetime
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from paritree import __version__
from paritree.auditing.printing import UNNAMED, compared_rates, group_tables, headings_of
from paritree.auditing.proxies import find_proxies
from paritree.auditing.result import Estimate, in_words
from paritree.export.markup import printable
from paritree.model.atomic import PathLike, write_atomically
from paritree.report import figures, privacy
from paritree.report.words import MONEY, Words
from paritree.text import describe_figure, describe_share, describe_weight
from paritree.validation.assessment import leaf_rows
from paritree.validation.cost import cost_of_fairness
from paritree.validation.evidence import Evidence


def save_report(evidence: Evidence, path: PathLike) -> None:
    write_atomically(path, render(evidence).encode(errors="replace"))


def render(evidence: Evidence) -> str:
    """The whole HTML file."""
    model, words = evidence.model, Words(evidence)
    return (
        _templates()
        .get_template("page.html")
        .render(
            vars(evidence),
            tree=model and model.tree,
            result=model and model.result,
            proxies=model and find_proxies(model.tree),
            side_by_side=evidence.side_by_side(),
            words=words,
            names=words.names,
            date=datetime.date.today().isoformat(),
        )
    )


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("paritree.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_legible,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "amount": describe_weight,
        "figure": describe_figure,
        "share": describe_share,
        "in_words": in_words,
        "masked": privacy.masked,
        "people": privacy.people,
        "repr": repr,
    }
    helpers = Estimate, compared_rates, cost_of_fairness, group_tables, headings_of, leaf_rows
    templates.globals |= {helper.__name__: helper for helper in helpers}
    templates.globals |= {"figures": figures, "privacy": privacy}
    templates.globals |= {"MONEY": MONEY, "UNNAMED": UNNAMED, "version": __version__}
    return templates


def _legible(value: Any) -> Any:
    """A control character in a user's text could reorder the line that it is in."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
