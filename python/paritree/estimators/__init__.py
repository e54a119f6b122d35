"""The faces of the learners: scikit-learn estimators and the prepared table."""
