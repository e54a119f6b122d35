"""Each rule that compares groups, with its groups on some rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from paritree.data import describe_value
from paritree.errors import suggest
from paritree.problem.columns import find_column
from paritree.problem.constraints import Parity
from paritree.problem.groups import Groups, Sensitive
from paritree.problem.rates import Decided, Tally, compare
from paritree.problem.rules import Rules


@dataclass(frozen=True, eq=False)
class Comparison:
    """`rule` is a Parity, or the parameters that are shorthand for one on all the columns."""

    rule: Parity | Rules
    groups: Groups
    reference: str | None = None

    @property
    def bounds(self) -> dict[str, float]:
        given = {"max_disparity": self.rule.max_disparity, "min_ratio": self.rule.min_ratio}
        return {name: bound for name, bound in given.items() if bound is not None}

    @property
    def prefix(self) -> str:
        """What a message about it starts with."""
        return f"{self.rule}: " if isinstance(self.rule, Parity) else ""

    def tally(self, decided: Decided) -> dict[str, Tally]:
        """The groups that have any weight, by name."""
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


def comparisons_of(
    rules: Rules, sensitive: Sensitive | None, gaps_allowed: bool = False
) -> list[Comparison]:
    """The first is the one that a tree's counts and a result's disparity describe.

    That is the intersection of the main columns, unless only Parity rules ask for any groups.
    """
    parities = rules.listed(Parity)
    if sensitive is None:
        if parities or rules.compares_groups:
            bound = "max_disparity" if rules.min_ratio is None else "min_ratio"
            name = parities[0] if parities else bound
            raise ValueError(
                f"{name} compares groups, but no sensitive_features were given. "
                f"Pass sensitive_features to fit, or fit without {'it' if parities else bound}."
            )
        return []
    if not parities and not gaps_allowed:
        return [Comparison(rules, sensitive.complete_groups())]
    found = [_apply(parity, sensitive) for parity in parities]
    if rules.compares_groups or sensitive.singled_out:
        found.insert(0, Comparison(rules, sensitive.groups()))
    return found


def _apply(rule: Parity, sensitive: Sensitive) -> Comparison:
    positions = [find_column(c, sensitive.names, rule, "sensitive_features") for c in rule.columns]
    try:
        groups = sensitive.groups(positions, rule.bins or ())
    except ValueError as error:
        raise ValueError(f"{rule}: {error}") from None
    if rule.reference is None:
        return Comparison(rule, groups)
    parts = rule.reference if isinstance(rule.reference, tuple) else [rule.reference]
    return Comparison(rule, groups, " & ".join(map(describe_value, parts)))
