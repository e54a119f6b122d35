"""Bounds that hold on new data."""
