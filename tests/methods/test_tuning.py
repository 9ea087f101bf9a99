import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from transferlab.methods.linear import tuning


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, aslinearoperator])
@pytest.mark.parametrize("width", [6, 80])
def test_the_closed_form_agrees_with_refitting_without_each_group(form, width):
    random = np.random.default_rng(1)
    matrix, weights = random.normal(size=(50, width)), random.uniform(0.2, 2, 50)
    targets = matrix[:, :3].sum(axis=1, keepdims=True) + 2 * random.normal(size=(50, 1))
    scored, groups = np.arange(50) < 30, np.r_[random.integers(20, size=30), 20:40]

    def error(cost):
        total = 0
        for group in set(groups[scored]):
            costs = 2 * cost * weights * (groups != group)
            hessian = np.eye(width) + (matrix.T * costs) @ matrix
            missed = matrix @ np.linalg.solve(hessian, (matrix.T * costs) @ targets) - targets
            total += (weights * (groups == group)) @ missed[:, 0] ** 2
        return total

    chosen = tuning.choose_cost(form(matrix), targets, weights, scored, groups)
    prior = np.exp(-abs(np.log(tuning.COSTS / tuning.PRIOR_COST)) / tuning.PRIOR_SCALE)
    posterior = prior * np.array([error(c) for c in tuning.COSTS]) ** (
        -len(set(groups[scored])) / 2
    )
    assert np.log(chosen) == pytest.approx(np.average(np.log(tuning.COSTS), weights=posterior))
