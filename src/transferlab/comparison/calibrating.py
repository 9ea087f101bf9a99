"""Turning a method's held-out scores for classes into probabilities."""

import numpy as np
from scipy.special import log_softmax

from transferlab.methods.weights import class_shares
from transferlab.model.blend import Calibration

# How far the logarithm of the scale, and the pull toward common classes, are believed to lie from
# their start. A model that gives probabilities knows better than a few labels do.
DOUBTS = {True: np.array([0.2, 0.2]), False: np.array([2.0, 1.0])}


def calibrate(scores: np.ndarray, labels: np.ndarray, is_calibrated: bool) -> Calibration:
    """`scores` is (rounds, rows, classes or 1).

    The labels are smoothed by one row's worth, so that few rows never give certainty (Platt 1999).
    """
    from scipy.optimize import minimize

    rounds, count, classes = scores.shape
    if classes == 1:
        return Calibration()
    aims = (count * np.eye(classes)[labels] + 1 / classes) / (count + 1)
    commonness = np.log(class_shares(labels, classes) + 1e-6)
    centred = scores - scores.mean(axis=-1, keepdims=True)
    unit = 1.0 if is_calibrated else float(centred.std()) or 1.0
    doubts = DOUBTS[is_calibrated]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = np.exp(point[0]) / unit * centred
        logs = log_softmax(scaled + point[1] * commonness, axis=-1)
        missed = (np.exp(logs) - aims) / rounds
        slopes = np.array([(missed * scaled).sum(), (missed * commonness).sum()])
        belief = ((point / doubts) ** 2).sum() / 2
        return belief - (aims * logs).sum() / rounds, point / doubts**2 + slopes

    power, pull = minimize(loss, [0, 0], jac=True, method="L-BFGS-B", bounds=[(-6, 6)] * 2).x
    return Calibration(float(np.exp(power) / unit), pull * commonness)
