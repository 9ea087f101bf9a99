"""With no target: the job that adapts the model, and saves it."""

from pathlib import Path

from transferlab.comparison.question import Question
from transferlab.comparison.unlabelled.adapting import Adaptation, adapt
from transferlab.jobs import Context, Job
from transferlab.storage import read_arrays, write_arrays
from transferlab.studies.compare.read import stored_white
from transferlab.studies.compare.trials import SourceTrials


class Adapt(Job):
    stage = "fit"

    trials: SourceTrials
    question: Question

    @property
    def neural(self) -> bool:
        return bool(self.trials.preparation.originals)

    def run(self, context: Context) -> None:
        white = stored_white(context.folders[self.trials.preparation.data])
        model, adaptation = adapt(self.question, *self.trials.read(context), white)
        model.save(context.output / "model")
        write_arrays(context.output / "adaptation.npz", **vars(adaptation))


def stored_adaptation(folder: Path) -> Adaptation:
    arrays = read_arrays(folder / "adaptation.npz")
    return Adaptation(**arrays | {"notices": arrays["notices"].tolist()})
