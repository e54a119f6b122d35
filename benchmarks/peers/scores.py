"""Ratios between timings that may have been cut short, and the lines that report them."""

import math
from dataclasses import dataclass

_VERDICTS = {True: "met", False: "MISSED", None: "undecided"}


@dataclass(frozen=True)
class Ratio:
    """A ratio known to lie between `low` and `high`."""

    low: float = 0.0
    high: float = math.inf

    @classmethod
    def of(cls, first, second):
        """How many times as long the first timing is as the second."""
        if first.seconds is None or second.seconds is None:
            return cls()
        value = first.seconds / second.seconds
        return cls(value if second.finished else 0.0, value if first.finished else math.inf)

    @classmethod
    def exactly(cls, value):
        return cls(value, value)

    @classmethod
    def geometric_mean(cls, ratios):
        return cls(
            math.prod(ratio.low for ratio in ratios) ** (1 / len(ratios)),
            math.prod(ratio.high for ratio in ratios) ** (1 / len(ratios)),
        )

    def at_least(self, target):
        """True, False, or None where the timings do not settle it."""
        return True if self.low >= target else False if self.high < target else None

    def at_most(self, target):
        return True if self.high <= target else False if self.low > target else None

    def __str__(self):
        if self.low == self.high:
            return _figure(self.low)
        if self.low > 0:
            return f"> {_figure(self.low)}"
        return f"< {_figure(self.high)}" if self.high < math.inf else "unknown"


def _figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def seconds(timing):
    if timing.seconds is None:
        return "failed"
    return f"{'' if timing.finished else '> '}{_figure(timing.seconds)} s"


def errors(timing):
    return f"{timing.facts['errors']:,}" if "errors" in timing.facts else "no tree"


def _line(cells):
    return f"| {' | '.join(map(str, cells))} |"


class Scores:
    """Prints Markdown tables row by row, and keeps count of the targets."""

    def __init__(self):
        self.verdicts = []
        self.disagreements = []
        self.rows = 0
        self._head = ""

    def table(self, title, *headings):
        """Start a table. It is printed only if it gets a row."""
        self._head = f"\n### {title}\n\n{_line(headings)}\n{_line(['---'] * len(headings))}\n"

    def row(self, *cells):
        print(self._head + _line(cells), flush=True)
        self._head = ""
        self.rows += 1

    def judge(self, target, met):
        self.verdicts.append(met)
        return f"{target}: {_VERDICTS[met]}"

    def at_least(self, ratio, target):
        return self.judge(f"at least {target:g}", ratio.at_least(target))

    def at_most(self, ratio, target):
        return self.judge(f"at most {target:g}", ratio.at_most(target))

    def compare_optima(self, name, timings):
        """No learner may have fewer errors than one that claims a proof."""
        found = {who: t.facts["errors"] for who, t in timings.items() if "errors" in t.facts}
        if any(timings[who].finished and found[who] > min(found.values()) for who in found):
            self.disagreements.append(f"{name}: {found}")
            return "DISAGREE"
        return "agree" if sum(timings[who].finished for who in found) > 1 else "not confirmed"

    def summary(self):
        met, missed, undecided = map(self.verdicts.count, (True, False, None))
        print(f"\nTargets: {met} met, {missed} missed, {undecided} undecided within the cap.")
        for line in self.disagreements:
            print(f"The optima disagree on {line}")
