"""The tree as one C99 file. Users' text stands only in string literals, as octal where need be."""

import math
from collections.abc import Callable, Sequence
from string import Template, ascii_letters, digits
from textwrap import indent
from typing import Any

from paritree import __version__
from paritree.data import Column, describe_value
from paritree.export.logic import Logic, Operand, bands, host_type, scored_label
from paritree.tree import TreeStructure

_PLAIN = frozenset(f"{ascii_letters}{digits} !#%&'()*+,-./:;<=>[]^_{{|}}~".encode())

_FILE = Template("""\
/* A decision tree, exported by paritree $version. Do not compile it with -ffast-math.
 *
 * A row is an array of TREE_COLUMNS values, in the order of tree_columns. In each, set the member
 * that tree_columns names. The functions keep no state, so any thread may call them.
 */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define TREE_COLUMNS $n_columns

typedef struct {
  double number;    /* a number, 0 or 1 for a boolean, or seconds; NAN if missing */
  int64_t whole;    /* a large integer, or nanoseconds since 1970 in UTC; INT64_MIN if missing */
  const char *text; /* a category in UTF-8; NULL if missing */
} tree_value;

typedef struct {
  const char *name;
  const char *member;
} tree_column;

const tree_column tree_columns[TREE_COLUMNS + 1] = {
$columns
};

/* The row's leaf, as a position among the tree's nodes. */
int tree_leaf(const tree_value *row);
/* The label that the row is given, as text. */
const char *tree_decision(const tree_value *row);
/* The probability of tree_scored_label. Under a bound it does not imply the decision. */
double tree_score(const tree_value *row);
const char tree_scored_label[] = $scored;

${helpers}int tree_leaf(const tree_value *row) {
$leaf
}

const char *tree_decision(const tree_value *row) {
  static const char *const decisions[] = {
$decisions
  };
  return decisions[tree_leaf(row)];
}

double tree_score(const tree_value *row) {
$score
}
""")

# A compiler warns of a function that is not called, so each is written only if it is.
_HELPERS = {
    "folded": """\
/* Whether text is lower but for its letter case and the spaces around it. */
static int tree_spells(const char *text, const char *lower) {
  text += strspn(text, " ");
  for (; *lower; ++text, ++lower) {
    if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *lower) return 0;
  }
  return !text[strspn(text, " ")];
}

""",
    "parsed": """\
/* The number that text spells, or NAN. The locale's decimal mark must be a point. */
static double tree_parse(const char *text) {
  char *end;
  const double number = text ? strtod(text, &end) : NAN;
  return text && end != text && !end[strspn(end, " ")] ? number : NAN;
}

""",
}


def to_c(tree: TreeStructure) -> str:
    scoring = tree.scores or tree
    columns = [tree.schema.columns[index] for index in scoring.used_columns]
    code, shares = _C(columns), scoring.favourable_shares.tolist()
    entries = [
        f'{{{code.string(column.name)}, "{_member(host_type(column))}"}}' for column in columns
    ]
    decisions = [
        f"[{index}] = {code.string(describe_value(tree.classes[node.decision]))}"
        for index, node in enumerate(tree.nodes)
        if node.is_leaf
    ]
    return _FILE.substitute(
        version=__version__,
        n_columns=len(columns),
        columns=indent(",\n".join([*entries, "{NULL, NULL}"]), "  "),
        scored=code.string(scored_label(tree)),
        leaf=code.body(tree, str),
        decisions=indent(",\n".join(decisions), "    "),
        score=code.body(scoring, lambda leaf: _double(shares[leaf])),
        helpers="".join(text for form, text in _HELPERS.items() if form in code.forms),
    )


class _C(Logic[str]):
    format = "C"

    def __init__(self, columns: Sequence[Column]) -> None:
        self._stored = {
            c.name: f"row[{at}].{_member(host_type(c))}" for at, c in enumerate(columns)
        }
        self.forms: set[str] = set()

    def body(self, tree: TreeStructure, answer: Callable[[int], str]) -> str:
        """The statements that return the answer of a row's leaf."""
        statements = self.walk(
            tree,
            lambda leaf: f"return {answer(leaf)};",
            lambda _, test, left, right: f"if ({test}) {{\n{indent(left, '  ')}\n}}\n{right}",
        )
        return indent(statements if tree.used_columns else f"(void)row;\n{statements}", "  ")

    def missing(self, x: Operand) -> str:
        form = {"number": "isnan({})", "whole": "{} == INT64_MIN", "text": "{} == NULL"}
        return form[_member(x.type)].format(self._value(x))

    def present(self, x: Operand) -> str:
        return f"!({self.missing(x)})"

    def at_most(self, x: Operand, threshold: float | int) -> str:
        below = f"{self._value(x)} <= {self._number(x, threshold)}"
        return below if x.type == "number" else self.both(self.present(x), below)

    def among(self, x: Operand, values: Sequence[Any]) -> str:
        value = self._value(x)
        if x.type != "text":
            return self.either(*(f"{value} == {self._number(x, each)}" for each in values))
        equal = "tree_spells" if x.form == "folded" else "!strcmp"
        tests = (f"{equal}({value}, {self.string(text)})" for text in values)
        return self.both(value, self.either(*tests))

    def outside(self, x: Operand, values: Sequence[Any]) -> str:
        return f"!({self.among(x, values)})"

    def join(self, operator: str, tests: Sequence[str]) -> str:
        space = " " if sum(map(len, tests)) < 80 else "\n    "
        joint = f" {'&&' if operator == 'and' else '||'}{space}"
        return f"({joint.join(tests)})"

    def _value(self, x: Operand) -> str:
        self.forms.add(x.form)
        stored = self._stored[x.column.name]
        if x.form != "parsed":
            return stored
        cases = (f"{self.among(a, b)} ? {_double(number)} : " for a, b, number in bands(x.column))
        return f"({''.join(cases)}tree_parse({stored}))"

    def _number(self, x: Operand, value: float | int) -> str:
        is_whole = _member(x.type) == "whole"
        return str(math.floor(self.checked(x, value))) if is_whole else _double(float(value))

    def string(self, text: str) -> str:
        content = self.checked_text(text).encode()
        return '"' + "".join(chr(b) if b in _PLAIN else f"\\{b:03o}" for b in content) + '"'


def _member(type: str) -> str:
    return {"integer": "whole", "datetime": "whole", "text": "text"}.get(type, "number")


def _double(value: float) -> str:
    """A compiler may round a decimal either way, and must keep a hexadecimal exact."""
    if math.isnan(value):
        return "NAN"
    is_short = (value * 16).is_integer() and abs(value) < 2**32
    return repr(value) if is_short else f"{value.hex()} /* {value!r} */"
