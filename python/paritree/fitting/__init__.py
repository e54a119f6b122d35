"""Whole fits, without scikit-learn or any frame library."""
