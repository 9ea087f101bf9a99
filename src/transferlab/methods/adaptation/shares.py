"""Estimating the shares of the target's classes from a model of the source."""

import numpy as np

STEPS, CLOSE_ENOUGH = 200, 1e-5
# As if the target had so many more rows, with the source's shares. It steadies a small target.
ROWS_LIKE_THE_SOURCE = 5


def estimate_shares(source_chances: np.ndarray, target_chances: np.ndarray) -> np.ndarray:
    """The likeliest shares, if each class looks the same in both domains (Saerens et al. 2002).

    Both are a model's calibrated probabilities, (rows, classes): of held-out source rows, and of
    target rows.
    """
    before = shares = source_chances.mean(axis=0)
    likelihoods = target_chances / np.maximum(before, 1e-12) + 1e-300
    for _ in range(STEPS):
        counts = shares * (likelihoods.T @ (1 / (likelihoods @ shares)))
        counts += ROWS_LIKE_THE_SOURCE * before
        shares, previous = counts / counts.sum(), shares
        if np.abs(shares - previous).max() < CLOSE_ENOUGH:
            break
    return np.asarray(shares)
