"""The search's root splits, shared out over an executor."""
