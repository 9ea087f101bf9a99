"""With no target label: the source chooses the features and the learner, and the model adapts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from transferlab.comparison.cross_validation import (
    CrossValidate,
    Selection,
    out_of_fold,
    why_not_saved,
)
from transferlab.comparison.preparation import Prepared, PreparedJob
from transferlab.comparison.refit import finished_model
from transferlab.comparison.scorer import Scorer
from transferlab.datasets.sampling import generator
from transferlab.datasets.targets.classes import ClassTarget, Softmax
from transferlab.datasets.targets.target import Calibration
from transferlab.errors import TransferlabError
from transferlab.jobs import Context
from transferlab.methods.adaptation.class_shares import estimate_shares
from transferlab.methods.problem import Declined
from transferlab.model.blend import Blend, Member
from transferlab.model.method import Method
from transferlab.model.model import Model
from transferlab.model.recipe import Fitted
from transferlab.options import MethodOptions

# Where the new rows are few, the source's class shares steady theirs as so many rows would.
SOURCE_ROWS_WORTH = 20
MOST_ROWS_FOR_A_SPREAD = 2000


@dataclass(frozen=True)
class Adaptation:
    model: Model
    scorer: Scorer
    on_source: dict[str, np.ndarray]
    """Each method's out-of-fold predictions before adapting, from the least loss."""
    unadapted_predictions: np.ndarray
    """Of the source's own model, for the new rows."""
    unadapted_labels: np.ndarray
    class_shares: list[list[float]]
    """The `estimates` of each one's `ClassShare`."""
    notices: list[str]


class Adapt(PreparedJob[Adaptation]):
    """By the best of the methods on the source that can be fitted and saved."""

    evaluations: Sequence[CrossValidate]
    cross_validated: Selection
    """The rows that those had."""
    unadapted: Mapping[str, Method[MethodOptions]]
    """For each method, `source-only` with its features and learner."""
    metric: str | None

    def run(self, context: Context) -> Adaptation:
        prepared, tried = self.preparation.read(context), out_of_fold(context, self.evaluations)
        ran = {name: found for name, found in tried.items() if not found.declined}
        if not ran:
            name, found = next(iter(tried.items()))
            raise TransferlabError(f"{name} declined this data: {found.declined}")
        scorer = Scorer.of(
            self.cross_validated.read(context), self.metric, next(iter(ran.values())).tested
        )
        calibrations = {name: scorer.calibration(found) for name, found in ran.items()}
        on_source = {
            method.name: calibrations[name].predictions(ran[name].scores)
            for method in self.preparation.methods
            if (name := self.unadapted[method.name].name) in ran
        }
        on_source = dict(sorted(on_source.items(), key=lambda pair: scorer.loss(pair[1])))
        methods, notices = {method.name: method for method in self.preparation.methods}, list[str]()
        method, adapted = _first_to_fit(prepared, [methods[name] for name in on_source], notices)
        plain, held_out = self.unadapted[method.name], on_source[method.name]
        unadapted, calibration = prepared.fit(plain), calibrations[plain.name]
        rows, target = prepared.dataset.to_predict, scorer.tuned(held_out)
        cases = prepared.cases(rows)

        def model(fitted: Fitted, calibration: Calibration) -> Model:
            blend = Blend([Member(method.features, fitted.portable(), calibration, 1.0)])
            return finished_model(prepared, method.name, blend, target)

        before = model(unadapted, calibration).assess(cases)[0]
        if not (isinstance(target, ClassTarget) and isinstance(calibration, Softmax)):
            final = model(adapted, calibration)
            return Adaptation(final, scorer, on_source, before, target.decode(before), [], notices)
        sample = generator("spread").permutation(rows)[:MOST_ROWS_FOR_A_SPREAD]
        blocks = prepared.features[method.features].blocks.rows(sample)
        usual, own = (_spread(fitted.scores(blocks)) for fitted in (unadapted, adapted))
        # A model that has learnt from its own pseudo-labels is surer, but has no more reason to be.
        # And the calibration's pull toward the source's common classes would undo the adapting.
        scale = calibration.scale * (usual / own if usual and own else 1)
        final, _ = _for_own_shares(model(adapted, Softmax(scale)), scorer, prepared)
        _, labels = _for_own_shares(model(unadapted, Softmax(calibration.scale)), scorer, prepared)
        shares = np.c_[estimate_shares(held_out, before), before.mean(axis=0)].tolist()
        return Adaptation(final, scorer, on_source, before, labels, shares, notices)


def _spread(scores: np.ndarray) -> float:
    return float((scores - scores.mean(axis=1, keepdims=True)).std(axis=0).mean())


def _for_own_shares(model: Model, scorer: Scorer, prepared: Prepared) -> tuple[Model, np.ndarray]:
    """Deciding by the class shares that it finds in the new rows; and its labels for those."""
    target = model.target
    assert isinstance(target, ClassTarget)
    predictions = model.blend.predictions(prepared.cases(prepared.dataset.to_predict))[0]
    shares = predictions.sum(axis=0) + SOURCE_ROWS_WORTH * scorer.trivials[0]
    sizes = scorer.trivials[0] * len(scorer.first)
    target = target.deciding_for(scorer.name, predictions, shares / shares.sum(), sizes)
    return replace(model, target=target), target.decode(predictions)


def _first_to_fit(
    prepared: Prepared, methods: Sequence[Method[MethodOptions]], notices: list[str]
) -> tuple[Method[MethodOptions], Fitted]:
    for method in methods:
        try:
            fitted = prepared.fit(method)
        except Declined as reason:
            notices.append(f"{method.name} declined this data: {reason}.")
            continue
        if not (why := why_not_saved(fitted)):
            return method, fitted
        notices.append(f"{method.name} is not used: its model cannot be saved, since {why}.")
    raise TransferlabError(f"no method gave a model. {' '.join(notices)}")
