"""Single-precision numbers as they are written: 0.36, and not 0.36000001430511475."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_BLOCK = 2**14  # values; so many stay in the cache
_EXACT_POWERS = 22  # a float64 holds the powers of ten up to this one
_POWERS = 10.0 ** np.arange(_EXACT_POWERS + 1)


def as_written(values: NDArray[Any]) -> NDArray[np.float64]:
    """Each value that a float32 holds as its shortest decimal. The order is kept."""
    written = np.array(values, dtype=np.float64)
    with np.errstate(all="ignore"):
        for start in range(0, len(written), _BLOCK):
            _shorten(written[start : start + _BLOCK])
    return written


def _shorten(values: NDArray[np.float64]) -> None:
    """In place. Printing each value would take thirty times as long."""
    single = values.astype(np.float32)
    waiting = (single == values) & np.isfinite(single) & (single != 0)
    # Six digits always come back from a float32, and nine tell any two apart.
    places = 5 - np.floor(np.log10(np.abs(values))).astype(np.intp)
    if (odd := waiting & ((places < 0) | (places + 3 > _EXACT_POWERS))).any():
        values[odd] = single[odd].astype(str).astype(np.float64)
        waiting &= ~odd
    scale = _POWERS.take(places, mode="clip")
    for _ in range(4):
        short = np.rint(values * scale) / scale
        fits = waiting & (short.astype(np.float32) == single)
        at = np.flatnonzero(fits)
        values[at] = short[at]
        if not (waiting := waiting ^ fits).any():
            return
        scale *= 10


def single_bound(threshold: float) -> float:
    """A bound that parts float32 values, stored or written, as `threshold` parts the written."""
    with np.errstate(over="ignore"):
        nearest = np.float32(threshold)
    if not np.isfinite(nearest):
        return threshold
    if as_written(np.array([nearest]))[0] <= threshold:
        return max(threshold, float(nearest))
    return min(threshold, float(np.nextafter(float(nearest), -np.inf)))
