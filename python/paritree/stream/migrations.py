"""What earlier versions saved of a stream, in today's form. The kernel reads its own snapshots."""

from typing import Any

from paritree.stream.scores import score

# A stream goes on with the columns that it began with.
_ADDED = {"selection_rate": None, "split_on_sensitive": True}


def upgrade_parameters(saved: dict[str, Any]) -> dict[str, Any]:
    """A checkpoint's settings, or the state of a pickle."""
    return _ADDED | saved


def upgrade_document(saved: Any) -> Any:
    """A checkpoint's line of JSON."""
    added: dict[str, Any] = {"sensitive_columns": [], "reading": None}
    if (run := saved["run"]) is not None:
        exact = bool(dict(run["flags"]).get("exact_text"))
        added["reading"] = {"missing": dict(run).get("missing", []), "exact": exact}
        formats = {name: _format(entry) for name, entry in dict(run["formats"]).items()}
        points, last = [*map(_point, run["points"])], _point(run["last"])
        run = run | {"formats": formats, "points": points, "last": last}
    return added | saved | {"settings": upgrade_parameters(saved["settings"]), "run": run}


def _format(saved: Any) -> Any:
    """Two-digit years used to lie in POSIX's century."""
    return saved and {"first_year": 1969} | saved


def _point(saved: Any) -> Any:
    """Version 1 kept two groups' counts for each point of the plot."""
    if saved is None or "total" not in saved:
        return saved
    total, own = (score(saved[key], (), saved["nodes"]) for key in ("total", "own"))
    shares = {"accuracy": own.accuracy, "disparity": own.disparity}
    return vars(total) | {f"window_{name}": share for name, share in shares.items()}
