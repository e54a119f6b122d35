"""Each rule that compares groups, with its groups on some rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from paritree.data import describe_value
from paritree.errors import Message, parameter, suggest
from paritree.problem.columns import find_column, position_of
from paritree.problem.constraints import Parity, Shorthand
from paritree.problem.estimated import estimated_tallies, rate_coefficients, rate_weights
from paritree.problem.groups import Groups, Sensitive
from paritree.problem.rates import COMPARED_RATES, Decided, Tally, compare
from paritree.problem.rules import Rules


@dataclass(frozen=True, eq=False)
class Comparison:
    rule: Parity
    groups: Groups
    reference: str | None = None

    @property
    def shorthand(self) -> bool:
        return isinstance(self.rule, Shorthand)

    @property
    def estimated(self) -> bool:
        return self.rule.probabilities

    @property
    def bounds(self) -> dict[str, float]:
        given = {"max_disparity": self.rule.max_disparity, "min_ratio": self.rule.min_ratio}
        return {name: bound for name, bound in given.items() if bound is not None}

    @property
    def prefix(self) -> str:
        """What a message about it starts with."""
        return "" if self.shorthand else f"{self.rule}: "

    def tally(self, decided: Decided) -> dict[str, Tally]:
        """The groups that have any weight, by name."""
        if (probabilities := self.groups.uncertain) is not None:
            return self.by_name(estimated_tallies(probabilities, decided))
        return self.by_name(decided.by_group(self.groups.codes, len(self.groups.names)))

    def by_name(self, tallies: Sequence[Tally]) -> dict[str, Tally]:
        named = zip(self.groups.names, tallies, strict=False)  # the rows in no group may follow
        return {name: tally for name, tally in named if any(tally)}

    def reference_among(self, tallies: dict[str, Tally]) -> int | None:
        if self.reference is None:
            return None
        if self.reference not in tallies:
            raise ValueError(
                f"{self.prefix}No row is in the reference group {self.reference!r}. "
                + suggest(self.reference, tallies)
            )
        return list(tallies).index(self.reference)

    def gaps(self, tallies: dict[str, Tally]) -> tuple[Fraction | None, Fraction | None]:
        """The disparity and the ratio."""
        return compare(list(tallies.values()), self.rule.fairness, self.reference_among(tallies))

    def check_estimable(self, rows: Decided) -> None:
        """Refuse probabilities from which a compared rate cannot be estimated on these rows."""
        if (probabilities := self.groups.uncertain) is None:
            return
        for rate in COMPARED_RATES[self.rule.fairness]:
            if rate_coefficients(probabilities, rate_weights(rows, rate)) is None:
                raise ValueError(
                    f"{self.prefix}The probabilities hardly vary between the rows, so they cannot "
                    f"tell one group's {rate.replace('_', ' ')} from another's. Use sharper "
                    "probabilities, or add up the columns of groups that they confuse."
                )


def comparisons_of(rules: Rules, sensitive: Sensitive | None) -> list[Comparison]:
    """One for each Parity, after one for the shorthand bounds unless only the others are asked."""
    parities = rules.listed(Parity)
    if sensitive is None:
        if parities or rules.compares_groups:
            name = parities[0] if parities else _bound_of(rules)
            raise ValueError(
                f"{name} compares groups, but no sensitive_features were given. "
                f"Pass sensitive_features to fit, or fit without {'it' if parities else name}."
            )
        return []
    if rules.compares_groups or rules.compared or not parities:
        parities.insert(0, _shorthand(rules, sensitive))
    return [_apply(parity, sensitive) for parity in parities]


def check_complete(rules: Rules, sensitive: Sensitive | None) -> None:
    """Refuse gaps under a shorthand bound. Only a listed Parity says that they are in no group."""
    if sensitive is not None and rules.compares_groups and not rules.listed(Parity):
        sensitive.refuse_gaps(_positions(_shorthand(rules, sensitive), sensitive))


def _bound_of(rules: Rules) -> str:
    return "max_disparity" if rules.min_ratio is None else "min_ratio"


def _shorthand(rules: Rules, sensitive: Sensitive) -> Shorthand:
    estimated = [rule for rule in rules.listed(Parity) if rule.probabilities]
    taken = {position for rule in estimated for position in _positions(rule, sensitive)}
    columns = rules.compared or [name for at, name in enumerate(sensitive.names) if at not in taken]
    if not columns:
        words = (
            "{} compares known groups, but each sensitive column holds probabilities. Put the "
            "bound in the Parity, or add a column of groups."
        )
        raise ValueError(Message(words, parameter(_bound_of(rules))))
    return Shorthand(
        columns,
        max_disparity=rules.max_disparity,
        min_ratio=rules.min_ratio,
        fairness=rules.fairness,
    )


def _positions(rule: Parity, sensitive: Sensitive) -> list[int]:
    name = "compare" if isinstance(rule, Shorthand) else rule
    return [find_column(c, sensitive.names, name, "sensitive_features") for c in rule.columns]


def _apply(rule: Parity, sensitive: Sensitive) -> Comparison:
    positions = _positions(rule, sensitive)
    try:
        groups = sensitive.groups(positions, rule.bins or (), rule.probabilities)
    except ValueError as error:
        if isinstance(rule, Shorthand):
            raise
        raise ValueError(f"{rule}: {error}") from None
    if rule.reference is None:
        return Comparison(rule, groups)
    if rule.probabilities and (at := position_of(rule.reference, sensitive.names)) is not None:
        return Comparison(rule, groups, sensitive.names[at])
    parts = rule.reference if isinstance(rule.reference, tuple) else [rule.reference]
    return Comparison(rule, groups, " & ".join(map(describe_value, parts)))
