"""The job that scores the leading methods with fewer labels."""

from dataclasses import asdict

from transferlab.comparison.curve import learning_curves
from transferlab.comparison.question import Question
from transferlab.comparison.scorer import Scorer
from transferlab.jobs import Context, Job
from transferlab.storage import write_json
from transferlab.studies.compare.trials import Trials


class DrawCurves(Job):
    stage = "fit"

    trials: Trials
    question: Question

    @property
    def neural(self) -> bool:
        return bool(self.trials.preparation.originals)

    def run(self, context: Context) -> None:
        prepared, outcome = self.trials.read(context)
        scorer, seed = (
            Scorer.of(prepared.examples, self.question.metric),
            self.trials.evaluations[0].seed,
        )
        curves = learning_curves(outcome, prepared.fitters, scorer, self.question.folding, seed)
        write_json(context.output / "curves.json", list(map(asdict, curves)))
