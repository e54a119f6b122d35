"""The report's sections that set the tree beside something else."""

from paritree.export.markup import Markup
from paritree.model import Result
from paritree.report import audits
from paritree.report.parts import grid, note, paragraph, section, subheading, table
from paritree.text import describe_figure, describe_share, describe_weight
from paritree.validation.alternative import Alternative
from paritree.validation.evidence import Evidence
from paritree.validation.folds import CrossValidation
from paritree.validation.periods import Periods


def alternative_section(found: Alternative, evidence: Evidence) -> Markup:
    loss = found.max_objective - found.incumbent_objective
    allowed = f" plus an allowed loss of {describe_weight(loss)}" if loss else ""
    groups = f" of {' and '.join(found.columns)}" if found.columns else ""
    parts = [
        paragraph(found.finding()),
        subheading("On the rows that were solved"),
        grid(found.table()),
        note(
            f"Disparity compares the {audits.compared_rates(found.settings['fairness'])} between "
            f"the groups{groups}. "
            "A tree counts as equally good if its objective is no worse than the incumbent's"
            f"{allowed}. The proof covers the trees that the policy below allows, and no other "
            "kind of model. Below, the tree's own disparity stands as its max_disparity."
        ),
    ]
    if (held := evidence.incumbent_holdout) is not None:
        rows = f"{held.rows:,} {'held-out' if evidence.set_aside else 'other'} rows"
        parts += [subheading(f"On {rows}"), grid(evidence.holdout_table())]
        parts += [paragraph(remark)] if (remark := evidence.holdout_remark()) else []
        parts += [note(audits.intervals_note(held.audit))] if held.audit else []
    return section("The less discriminatory alternative", *parts)


def folds_section(found: CrossValidation) -> Markup:
    heading = f"Cross-validation, in {len(found.statuses)} folds"
    return section(heading, grid(found.table()), note(" ".join(found.remarks())))


def periods_section(found: Periods) -> Markup:
    caution = f"{audits.intervals_note(found.periods[0].audit)} {found.remark()}"
    return section(
        f"The audit by {found.column}", grid(found.table(), capitalize=False), note(caution)
    )


def cost_section(result: Result, unconstrained: Result | None) -> Markup:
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
                "compare the accuracies and not the objectives."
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
            *(name, describe_weight(fit.objective), describe_share(fit.accuracy)),
            *(describe_figure(fit.disparity), describe_figure(fit.ratio)),
            *(describe_share(fit.selection_rate), fit.status),
        ]
        for name, fit in fits.items()
    )
    headings = ["", "Objective", "Accuracy", "Disparity", "Ratio", "Selected", "Status"]
    return section(heading, paragraph(statement), table(headings, rows), meaning)
