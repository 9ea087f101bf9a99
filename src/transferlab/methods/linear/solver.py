"""Newton's method for weighted squared-hinge and squared loss with an L2 penalty.

For each column of `targets` it minimises  ½‖w‖² + Σᵢ costᵢ · residualᵢ²,  where the hinge
counts a residual only inside the margin. All columns are solved together, from any starting point.
"""

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator

from transferlab.features.matrix import Matrix

TOLERANCE = 1e-2
NEWTON_STEPS = 100
GRADIENT_STEPS = 200
# Up to this many features, factoring the Hessian is cheaper than iterating.
WIDEST_DIRECT_SOLVE = 200


class NewtonSolver:
    """Holds one design matrix, so that repeated solves share what can be prepared."""

    def __init__(
        self, features: Matrix, targets: np.ndarray, hinge: bool, offsets: np.ndarray | None = None
    ) -> None:
        """`features` may be dense, sparse or a linear operator. `offsets` add to the outputs."""
        self._features = features
        self._transposed = features.T
        self._targets = targets
        self._hinge = hinge
        self._direct = isinstance(features, np.ndarray) and features.shape[1] <= WIDEST_DIRECT_SOLVE
        self.coefficients = np.zeros((features.shape[1], targets.shape[1]))
        self.outputs = np.zeros(targets.shape) if offsets is None else offsets

    def solve(self, costs: np.ndarray) -> np.ndarray:
        """Move `coefficients` to the optimum for these row costs, warm-started where they are."""
        costs = 2 * costs[:, None]
        for _ in range(NEWTON_STEPS):
            curvature = costs * self._active(self.outputs)
            residuals = self.outputs - self._targets
            gradient = self.coefficients + self._transposed @ (curvature * residuals)
            # The penalty makes the gradient's norm a bound on the distance from the optimum.
            tolerance = TOLERANCE * _norms(self.coefficients) + 1e-10
            if (_norms(gradient) <= tolerance).all():
                break
            step = self._newton_step(curvature, gradient, tolerance)
            self._advance(step, costs, gradient)
        return self.coefficients

    def _active(self, outputs: np.ndarray) -> np.ndarray:
        return self._targets * outputs < 1 if self._hinge else np.ones(outputs.shape, bool)

    def _newton_step(
        self, curvature: np.ndarray, gradient: np.ndarray, tolerance: np.ndarray
    ) -> np.ndarray:
        features = self._features
        used = np.flatnonzero(curvature.any(axis=1))
        # Rows beyond the margin add nothing to the Hessian.
        if len(used) < 0.7 * len(curvature) and not isinstance(features, LinearOperator):
            features, curvature = features[used], curvature[used]
        if self._direct:
            return _factor_and_solve(features, curvature, -gradient)
        accuracy = np.maximum(0.1 * _norms(gradient), 0.5 * tolerance)
        return _conjugate_gradients(features, curvature, -gradient, accuracy)

    def _advance(self, step: np.ndarray, costs: np.ndarray, gradient: np.ndarray) -> None:
        """Take the step, halved until each column's objective falls by enough (Armijo's rule)."""
        change = self._features @ step
        start = self._objective(self.coefficients, self.outputs, costs)
        slope = _dots(gradient, step)
        length = np.ones(step.shape[1])
        for _ in range(30):
            coefficients = self.coefficients + length * step
            outputs = self.outputs + length * change
            short = self._objective(coefficients, outputs, costs) > start + 1e-4 * length * slope
            if not short.any():
                break
            length[short] /= 2
        self.coefficients, self.outputs = coefficients, outputs

    def _objective(
        self, coefficients: np.ndarray, outputs: np.ndarray, costs: np.ndarray
    ) -> np.ndarray:
        residuals = (outputs - self._targets) * self._active(outputs)
        penalty, loss = _dots(coefficients, coefficients), _dots(costs * residuals, residuals)
        return np.asarray((penalty + loss) / 2)


def _factor_and_solve(
    features: np.ndarray, curvature: np.ndarray, right_side: np.ndarray
) -> np.ndarray:
    step = np.empty_like(right_side)
    for column, weights in enumerate(curvature.T):
        scaled = features[weights > 0] * np.sqrt(weights[weights > 0, None])
        hessian = scaled.T @ scaled + np.eye(len(right_side))
        try:
            step[:, column] = linalg.cho_solve(linalg.cho_factor(hessian), right_side[:, column])
        except linalg.LinAlgError:  # huge, collinear features drown the penalty in rounding
            step[:, column] = linalg.lstsq(hessian, right_side[:, column])[0]
    return step


def _conjugate_gradients(
    features: Matrix, curvature: np.ndarray, right_side: np.ndarray, accuracy: np.ndarray
) -> np.ndarray:
    transposed = features.T
    solution, residual, direction = np.zeros_like(right_side), right_side.copy(), right_side.copy()
    size = _dots(residual, residual)
    for _ in range(GRADIENT_STEPS):
        if (size <= accuracy**2).all():
            break
        product = transposed @ (curvature * (features @ direction))
        product += direction
        length = size / np.maximum(_dots(direction, product), 1e-300)
        solution += length * direction
        residual -= length * product
        size, previous = _dots(residual, residual), size
        direction *= size / np.maximum(previous, 1e-300)
        direction += residual
    return solution


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    dots: np.ndarray = np.einsum("ij,ij->j", left, right)
    return dots


def _norms(columns: np.ndarray) -> np.ndarray:
    norms: np.ndarray = np.sqrt(_dots(columns, columns))
    return norms
