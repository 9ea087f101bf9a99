"""The job that runs one method on every stored episode, after choosing among its settings."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from transferlab.datasets.labelled_set import LabelledSet
from transferlab.evaluation.episodes import EpisodeList
from transferlab.evaluation.validation_curve import ValidationCurve
from transferlab.methods.fewshot.episode import Episodes
from transferlab.methods.fewshot.options import ClassifierOptions
from transferlab.storage import write_arrays
from transferlab.studies.evaluation import Evaluation, Scores
from transferlab.studies.fewshot.draw import DrawEpisodes
from transferlab.studies.fewshot.solver import Diverged, Solver
from transferlab.studies.jobs import Context
from transferlab.studies.named import Method

EPISODES_FILE = "episodes.npz"
SHOWN_EPISODES = 20


class SolveEpisodes(Evaluation):
    stage = "finetune"
    neural = True

    method: Method[ClassifierOptions]
    tasks: Sequence[DrawEpisodes]
    solvers: Sequence[Solver]
    """One for each setting of its encoder and its classifier."""
    validation: DrawEpisodes | None
    """If there is anything to choose."""

    def run(self, context: Context) -> None:
        @lru_cache(maxsize=1)
        def prepared(setting: int, task: int) -> Episodes:
            return self.solvers[setting].prepare(self.solvers[setting].tasks[task], context)

        scores, curves, kept = Scores(self.method), self._curves(context), {}
        sweep = [solver.classifier for solver in self.solvers]
        for number, drawn in enumerate(self.tasks):
            task, examples = drawn.name, self.solvers[0].tasks[number].data.read(context)
            for shots, stored in self._episodes(drawn, context).items():
                chosen = 0
                if curves:
                    scores.choose(task, shots, self.seed, sweep, curves[shots])
                    chosen = curves[shots].best or 0
                found = self.solvers[chosen].answer(prepared(chosen, number), stored, task)
                right = found == stored.answers
                scores.add(task, shots, self.seed, "accuracy", right.mean(), right.size)
                self._keep(scores, task, examples, stored, found)
                kept[f"accuracy.{task}.{shots}"] = right.mean(axis=1)
                kept[f"first.{task}.{shots}"] = found[:SHOWN_EPISODES]
                kept[f"setting.{task}.{shots}"] = np.array(chosen)
        scores.write(context.output)
        write_arrays(context.output / EPISODES_FILE, **kept)

    def _episodes(self, drawn: DrawEpisodes, context: Context) -> dict[int, EpisodeList]:
        count = self.method.options.episodes
        return {shots: stored.first(count) for shots, stored in drawn.read(context).items()}

    def _curves(self, context: Context) -> dict[int, ValidationCurve]:
        """For each number of shots. No example of any task is read here."""
        if not self.validation:
            return {}
        lists = self._episodes(self.validation, context)
        found: dict[int, list[float]] = {shots: [] for shots in lists}
        for solver in self.solvers:
            assert solver.validation
            shared = solver.prepare(solver.validation, context)
            for shots, stored in lists.items():
                try:
                    right = solver.answer(shared, stored, "validation") == stored.answers
                    found[shots].append(float(right.mean()))
                except Diverged:
                    found[shots].append(np.nan)
        held_out = "the held-out groups" if self.validation.classes.held_out else "the classes"
        data = f"episodes from {held_out} of {self.validation.task.name}"
        return {shots: ValidationCurve("accuracy", data, found[shots]) for shots in found}

    def _keep(
        self,
        scores: Scores,
        task: str,
        examples: LabelledSet,
        stored: EpisodeList,
        found: np.ndarray,
    ) -> None:
        classes = examples.labels[stored.support[:, :, 0]]
        scores.keep(
            task,
            stored.support.shape[2],
            self.seed,
            stored.queries.ravel(),
            examples.labels[stored.queries].ravel(),
            np.take_along_axis(classes, found, axis=1).ravel(),
            examples.class_names.tolist(),
            episode=np.arange(len(found)).repeat(found.shape[1]),
        )
