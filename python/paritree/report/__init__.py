"""A fit described for a reviewer, as one HTML file that needs no network."""

from paritree.report.page import render

__all__ = ["render"]
