"""Noticing that the label which is favourable by default sounds like a harm."""

import re
from typing import Any

from paritree.data import describe_value
from paritree.data.coded import is_number
from paritree.errors import Message, ParitreeWarning, warn

_HARM = re.compile(
    r"\b(arrears|attrition|bad|dead|death|den(y|ied|ial)|died|late|overdue|risky?|unpaid"
    r"|(arrest|bankrupt|charged? ?off|churn|declin|default|delinq|dlq|drop ?out|evict|fail|foreclos"
    r"|fraud|mortalit|readmi|recid|refus|reject|reoffen|violen|written off|write ?off)\w*)\b"
)
_NEGATION = re.compile(r"\b(free|low|never|no|non|not|without)\b")
_AFFIRMATIONS = ("high", "positive", "t", "true", "y", "yes")


def warn_of_harm(target: str | None, label: Any) -> None:
    """Warn if `label`, which nobody named as the favourable one, seems to be the opposite."""
    words = _words(describe_value(label))
    affirms = words in _AFFIRMATIONS or (is_number(label) and label > 0)
    if _is_harm(_words(target or "") if affirms else words):
        where = f" of {target!r}" if target else ""
        message = Message(
            "The label {!r}{} sounds like a harm, but it counts as the favourable one, since it "
            "sorts last. The rates, bounds and reasons are all about getting it. Name the "
            "favourable label with {pos_label}.",
            describe_value(label),
            where,
        )
        warn(message, ParitreeWarning)


def _words(name: str) -> str:
    """`isFraud` and `is_fraud_2y` alike as words in lower case."""
    return " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()


def _is_harm(words: str) -> bool:
    return bool(_HARM.search(words)) and not _NEGATION.search(words)
