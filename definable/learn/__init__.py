"""Fitted models in, and a scikit-learn estimator out."""
