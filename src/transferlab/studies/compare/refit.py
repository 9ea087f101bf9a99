"""The job that refits the recommended blend on all labels, and saves it."""

from transferlab.comparison.question import Question
from transferlab.comparison.refit import refit
from transferlab.jobs import Context, Job
from transferlab.model.inputs import SourceEncoder
from transferlab.studies.compare.read import stored_white
from transferlab.studies.compare.trials import Trials


class Refit(Job):
    stage = "fit"

    trials: Trials
    question: Question
    encoder: Job | None
    """The job that pretrained on the source's images, if any did."""

    @property
    def neural(self) -> bool:
        return bool(self.trials.preparation.originals)

    def run(self, context: Context) -> None:
        encoder = SourceEncoder.read(context.folders[self.encoder]) if self.encoder else None
        white = stored_white(context.folders[self.trials.preparation.data])
        refit(self.question, *self.trials.read(context), encoder, white).save(context.output)
