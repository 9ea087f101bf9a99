"""Mean alignment, against covariate shift: move the source's rows so that their mean is the
target's, and learn from them. It is the first-order part of CORAL (Sun et al. 2016).

It takes any difference between the means for a shift of the whole domain. So it assumes that there
is no label shift: the classes have the same shares in both, or the labels have the same mean.
"""

from typing import ClassVar

import numpy as np

from transferlab.methods.adaptation.base import AdaptingOptions, source_and_target
from transferlab.methods.alignment import learn_aligned, mean_row
from transferlab.methods.predictor import Predictor
from transferlab.methods.problem import Problem


class Options(AdaptingOptions):
    settled: ClassVar[str] = "it has no settings"
    # Codes and gaps have no mean.
    needs_scaled_features: ClassVar[bool] = True


def fit(problem: Problem, options: Options) -> Predictor:
    source, target = source_and_target(problem)
    shift = mean_row(target) - mean_row(source.features)
    move = np.ones((len(source.labels), 1)), shift[:, None]
    return learn_aligned(source, source.even_weights(), options.full_learner, *move)
