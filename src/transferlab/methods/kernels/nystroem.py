"""A kernel model of many rows, in the span of a few of them (Williams and Seeger 2001).

If every row is among those few, it is the exact Gaussian process.
"""

import numpy as np
from scipy import linalg
from scipy.special import log_softmax, softmax

# The grid of noise over signal variance.
NOISES = 10 ** np.arange(-4, 2.1, 0.25)
# Repeated rows make the kernel matrix singular.
JITTER = 1e-6
MOST_STEPS, LEAST_SLOPE = 30, 0.01


class Nystroem:
    """Both fits give the inducing rows' coefficients, and a constant term for each output."""

    def __init__(self, kernel: np.ndarray, weights: np.ndarray) -> None:
        """`kernel` is (rows, inducing rows), and the inducing rows are the first of the rows."""
        count = kernel.shape[1]
        self._weights, self._means = weights[:, None], weights @ kernel / weights.sum()
        factor = linalg.cholesky(kernel[:count] + JITTER * np.eye(count), lower=True)
        features = kernel - self._means
        features *= np.sqrt(self._weights)
        features = linalg.solve_triangular(factor, features.T, lower=True, overwrite_b=True).T
        eigenvalues, axes = linalg.eigh(features.T @ features, driver="evd")
        self._kernel, self._eigenvalues = kernel, eigenvalues.clip(0)[:, None]
        # From the features' principal axes, on which ridge regression is a division, to the rows.
        self._to_rows = linalg.solve_triangular(factor.T, axes, lower=False)

    def regress(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        levels = np.average(targets, 0, self._weights[:, 0])
        along = self._along_axes(self._weights * (targets - levels))
        return self._model(along / (self._eigenvalues + self._noise(targets)), levels)

    def classify(self, truth: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Logistic regression on one-hot `truth`, for what to add to the logits `start`."""
        from scipy.optimize import minimize

        # Laplace's approximation turns the noise of a regression on the residuals into a penalty.
        # The last parameter is the constant term. Two logits share a margin, hence the factor.
        residuals = truth - softmax(start, axis=1)
        curvature, noise = residuals.var(axis=0).mean() + 0.01, self._noise(residuals)
        penalties = 2 * curvature * np.r_[np.full(len(self._eigenvalues), noise), 0.5][:, None]
        # In these units the Hessian is nearly the identity, so few steps are needed.
        units = (curvature * np.r_[self._eigenvalues, [[len(truth)]]] + penalties) ** -0.5

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            point = units * flat.reshape(len(units), -1)
            coefficients, levels = self._model(point[:-1], point[-1])
            logs = log_softmax(start + self._kernel @ coefficients + levels, axis=1)
            errors = self._weights * (np.exp(logs) - truth)
            slopes = np.r_[self._along_axes(errors), errors.sum(axis=0)[None]] + penalties * point
            value = (penalties * point**2).sum() / 2 - (self._weights * truth * logs).sum()
            return value, (units * slopes).ravel()

        first, limits = (
            np.zeros(len(units) * truth.shape[1]),
            {"maxiter": MOST_STEPS, "gtol": LEAST_SLOPE},
        )
        best = minimize(loss, first, jac=True, method="L-BFGS-B", options=limits).x
        point = units * best.reshape(len(units), -1)
        return self._model(point[:-1], point[-1])

    def _noise(self, targets: np.ndarray) -> float:
        """Its geometric mean over the grid, by the marginal likelihood."""
        centred = targets - np.average(targets, 0, self._weights[:, 0])
        along, total = self._along_axes(self._weights * centred), (self._weights * centred**2).sum()
        explained = (along**2).sum(axis=1) @ (1 / (self._eigenvalues + NOISES))
        misfits = np.maximum(total - explained, 1e-12 * total + 1e-300)
        complexities = np.log1p(self._eigenvalues / NOISES).sum(axis=0)
        posterior = softmax(-(len(targets) * np.log(misfits) + complexities) / 2)
        return float(np.exp(posterior @ np.log(NOISES)))

    def _along_axes(self, values: np.ndarray) -> np.ndarray:
        products = self._kernel.T @ values - np.outer(self._means, values.sum(axis=0))
        return np.asarray(self._to_rows.T @ products)

    def _model(self, along: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        coefficients = self._to_rows @ along
        return coefficients, levels - self._means @ coefficients
