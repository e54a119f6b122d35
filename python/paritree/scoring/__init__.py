"""Scores that rank: a fitted tree's leaves, grown on greedily for `predict_proba` alone."""
