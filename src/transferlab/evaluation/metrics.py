"""Scores of predicted classes and numbers."""

import numpy as np


def error_rate(truth: np.ndarray, predictions: np.ndarray) -> float:
    return float(np.mean(np.reshape(predictions, truth.shape) != truth))


def root_mean_squared_error(truth: np.ndarray, predictions: np.ndarray) -> float:
    return float(np.sqrt(np.mean((np.reshape(predictions, truth.shape) - truth) ** 2)))
