"""No network: it always answers with the commonest class of the training rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from transferlab.evaluation.scores import Scores
from transferlab.jobs import Context
from transferlab.options import MethodOptions
from transferlab.studies.multitask.evaluate import AnnotatedEvaluation, draw_rows

MAJORITY = "majority-class"


class MajorityOptions(MethodOptions):
    @property
    def uses_source(self) -> bool:
        return False


class PredictMajority(AnnotatedEvaluation):
    classes: Mapping[str, Sequence[str]]
    """For each task that it answers, the names of the classes."""

    def run(self, context: Context) -> Scores:
        (training, test), scores = self.parts(context), Scores.of(self.method)
        for share in self.budgets:
            rows, _ = draw_rows(training["groups"], share, self.seed)
            for task, names in self.classes.items():
                case, truth = (self.task, share, self.seed), test[task]
                found = np.full(len(truth), np.bincount(training[task][rows]).argmax())
                scores.add(*case, f"{task}_accuracy", (found == truth).mean(), len(truth))
                scores.keep(*case, np.arange(len(truth)), truth, found, names, output=task)
        return scores
