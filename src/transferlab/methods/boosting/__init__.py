"""TrAdaBoost, as scikit-learn estimators."""
