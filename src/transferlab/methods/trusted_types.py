"""What a stored estimator may hold. skops imports and may call whatever a file names."""

from functools import cache
from importlib import import_module
from inspect import isfunction

from transferlab.parts import CannotBeSaved, Part

# Beyond those that skops trusts by itself.
NAMES = """
    collections.OrderedDict collections.defaultdict lightgbm.basic.Booster numpy.dtype
    sklearn.cluster._kmeans._kmeans_single_lloyd
"""
# Their classes are estimators' settings or fitted state, as are those beside any estimator.
STATE_MODULES = """
    lightgbm.sklearn scipy.sparse._csr sklearn._loss._loss sklearn._loss.link
    sklearn._loss.loss sklearn.ensemble._hist_gradient_boosting.predictor
    sklearn.gaussian_process.kernels sklearn.impute._iterative sklearn.metrics._dist_metrics
    sklearn.metrics._scorer sklearn.model_selection._search_successive_halving
    sklearn.model_selection._split sklearn.neighbors._ball_tree sklearn.neighbors._kd_tree
    sklearn.neural_network._stochastic_optimizers sklearn.tree._tree sklearn.utils._bunch
    sklearn.utils._metadata_requests
"""
# Their functions only compute, and estimators hold them: `SelectKBest` has `f_classif`.
SCORE_MODULES = """
    sklearn.feature_selection._mutual_info sklearn.feature_selection._univariate_selection
    sklearn.metrics._classification sklearn.metrics._ranking sklearn.metrics._regression
    sklearn.metrics.pairwise
"""


def trusted_types(content: bytes) -> list[str]:
    """The names in a skops file that skops must be told to trust. Raises if any is unsafe."""
    import skops.io

    names: list[str] = skops.io.get_untrusted_types(data=content)
    for name in names:
        if not _is_trusted(name):
            raise CannotBeSaved(f"it needs the code of {name}, and a saved model holds no code")
    return names


def _is_trusted(name: str) -> bool:
    from sklearn.base import BaseEstimator

    if name in NAMES.split():
        return True
    module, _, member = name.rpartition(".")
    is_ours, has_scores = module.startswith("transferlab.methods."), module in SCORE_MODULES.split()
    if not (is_ours or has_scores or module in _class_modules()):
        return False
    found = getattr(import_module(module), member, None)
    if getattr(found, "__module__", None) != module:  # the module has only imported it
        return False
    if isinstance(found, type):
        return not is_ours or issubclass(found, Part | BaseEstimator)
    return has_scores and isfunction(found) and not member.startswith("_")


@cache
def _class_modules() -> set[str]:
    from sklearn.utils import all_estimators

    return {*STATE_MODULES.split(), *(kind.__module__ for _, kind in all_estimators())}
