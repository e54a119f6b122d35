"""The trade-off between the objective and the disparity."""
