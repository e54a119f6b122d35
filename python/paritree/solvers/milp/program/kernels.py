"""The Numba kernel that writes each observation's rows. Importing this module loads Numba."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray


def _kernel(function: Callable[..., None]) -> Callable[..., None]:
    # Threads share the work by calling it on ranges of their own. Numba's parallel=True would
    # triple the first compile, which comes out of a time limit, and is not safe across a fork.
    jit: Any = numba.njit
    uncached = jit(nogil=True)(function)
    cached = cache(lambda: jit(nogil=True, cache=True)(function))

    def call(*arguments: Any) -> None:
        try:
            cached()(*arguments)
        except Exception:  # a cache fails in many ways, and any other error comes again below
            uncached(*arguments)

    return call


@_kernel
def write_observation_rows(
    first_nonzero: NDArray[np.int64],  # by observation, as are the next four
    big_m_left: NDArray[np.int32],
    big_m_right: NDArray[np.int32],
    labels: NDArray[np.int32],
    levels: NDArray[np.int32],  # (columns, observations)
    offsets: NDArray[np.int64],
    entry_attribute: NDArray[np.int32],
    entry_value: NDArray[np.int32],
    positive: NDArray[np.bool_],  # by class
    depth: int,
    n_attributes: int,
    rows_each: int,
    blocks: tuple[int, int, int, int, int, int, int],  # first columns; -1 for an absent block
    start: NDArray[np.int32],
    index: NDArray[np.int32],
    value: NDArray[np.float64],
    lower: NDArray[np.float64],
    upper: NDArray[np.float64],
    first: int,
    last: int,
) -> None:
    """Equations (4), (5), (8), (10) and (11) and leaf membership, for a range of observations.

    Nodes are numbered level by level, so the bits of a node's place in its level are its path:
    a set bit is a right turn, where dir() is 1 - x and the 1 moves to the right-hand side.
    """
    feature, threshold, prediction, path, error, selected, member = blocks
    n_classes = len(positive)
    n_leaves = 1 << depth
    own_attribute = np.empty(2 * len(levels), np.int32)
    own_value = np.empty(2 * len(levels))
    for r in range(first, last):
        # Every row of (4) and (5) repeats the observation's nonzero attributes.
        n_own = 0
        for column in range(len(levels)):
            slot = offsets[column] + levels[column, r]
            for k in range(2):
                own_attribute[n_own] = entry_attribute[slot, k]
                own_value[n_own] = entry_value[slot, k]
                n_own += entry_value[slot, k] != 0

        row = r * rows_each
        at = first_nonzero[r]
        x = path + r * depth

        for level in range(depth):
            for place in range(1 << level):
                node = (1 << level) - 1 + place
                for sign in (1, -1):  # (4), then (5)
                    big_m = big_m_left[r] if sign == 1 else big_m_right[r]
                    start[row] = at
                    right_turns = 0
                    if big_m != 0:
                        for h in range(level):
                            turn = (place >> (level - 1 - h)) & 1
                            right_turns += turn
                            index[at] = x + h
                            value[at] = big_m * (1 - 2 * turn)
                            at += 1
                        index[at] = x + level
                        value[at] = big_m * sign
                        at += 1
                    for own in range(n_own):
                        to = np.uint64(at + own)  # unsigned, so Numba checks for no wrap-around
                        index[to] = feature + node * n_attributes + own_attribute[own]
                        value[to] = sign * own_value[own]
                    at += n_own
                    index[at] = threshold + node
                    value[at] = -sign
                    at += 1
                    lower[row] = -np.inf
                    upper[row] = big_m * (level - right_turns) + (big_m if sign == 1 else -1)
                    row += 1

        for leaf in range(n_leaves):
            for equation in (8, 10, 11):
                outcome = error if equation == 8 else selected
                if outcome < 0:
                    continue
                sign = -1 if equation == 11 else 1
                start[row] = at
                left_turns = depth
                for h in range(depth):
                    turn = (leaf >> (depth - 1 - h)) & 1
                    left_turns -= turn
                    index[at] = x + h
                    value[at] = sign * (1 - 2 * turn)
                    at += 1
                for label in range(n_classes):
                    if label != labels[r] if equation == 8 else positive[label]:
                        index[at] = prediction + leaf * n_classes + label
                        value[at] = 1
                        at += 1
                index[at] = outcome + r
                value[at] = -1
                at += 1
                lower[row] = -left_turns if equation == 11 else -np.inf
                upper[row] = np.inf if equation == 11 else left_turns
                row += 1

        if member >= 0:
            # The leaves that turn left at depth h hold the observation if x does; all hold it once.
            for h in range(depth + 1):
                start[row] = at
                for leaf in range(n_leaves):
                    if h == depth or (leaf >> (depth - 1 - h)) & 1 == 0:
                        index[at] = member + r * n_leaves + leaf
                        value[at] = 1
                        at += 1
                if h < depth:
                    index[at] = x + h
                    value[at] = -1
                    at += 1
                lower[row] = upper[row] = 1 if h == depth else 0
                row += 1
