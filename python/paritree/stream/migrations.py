"""What earlier versions saved of a stream, in today's form. The kernel reads its own snapshots."""

from typing import Any

# A stream goes on with the columns that it began with.
_ADDED = {"selection_rate": None, "split_on_sensitive": True}


def upgrade_parameters(saved: dict[str, Any]) -> dict[str, Any]:
    """A checkpoint's settings, or the state of a pickle."""
    return _ADDED | saved


def upgrade_document(saved: Any) -> Any:
    """A checkpoint's line of JSON."""
    upgraded = {"sensitive_columns": []} | saved
    if upgraded["run"] is not None:
        waiting = {"layouts": [], "rows": [], "given_up": 0}
        upgraded["run"] = {"missing": [], "written": None, "waiting": waiting} | saved["run"]
    return upgraded | {"settings": upgrade_parameters(saved["settings"])}
