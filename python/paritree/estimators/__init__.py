"""The faces of the learners: whole fits, scikit-learn estimators and the prepared table."""
