"""The job that runs one method on every stored episode, after choosing among its settings."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from transferlab.datasets.labelled_set import LabelledSet
from transferlab.datasets.targets.classes import ClassTarget
from transferlab.evaluation.episodes import EpisodeList
from transferlab.evaluation.loop import Evaluation
from transferlab.evaluation.scores import Scores, ValidationCurve
from transferlab.evaluation.verdicts import UnitLosses
from transferlab.jobs import Context
from transferlab.methods.fewshot.episode import Episodes
from transferlab.methods.fewshot.options import ClassifierOptions
from transferlab.model.method import Method
from transferlab.storage import read_arrays, write_arrays
from transferlab.studies.fewshot.draw import DrawEpisodes
from transferlab.studies.fewshot.prepare import ReadExamples
from transferlab.studies.fewshot.solver import Diverged, Solver

EPISODES_FILE = "episodes.npz"


class SolveEpisodes(Evaluation):
    stage = "finetune"
    neural = True

    method: Method[ClassifierOptions]
    tasks: Sequence[DrawEpisodes]
    data: Mapping[str, ReadExamples]
    """Each task's set."""
    solvers: Sequence[Solver]
    """One for each setting of its encoder and its classifier."""
    validation: DrawEpisodes | None
    """If there is anything to choose."""
    same_as: "SolveEpisodes | None"
    """The first seed's job, if nothing is trained and so no seed can change an answer."""

    def run(self, context: Context) -> Scores:
        if self.same_as:
            kept = read_arrays(context.folders[self.same_as] / EPISODES_FILE)
        else:
            kept = self._solve(context)
        scores = Scores.of(self.method, transductive=bool(kept["transductive"]))
        sweep = [solver.classifier for solver in self.solvers]
        for drawn in self.tasks:
            task, examples = drawn.name, self.data[drawn.name].read(context)
            for shots, stored in self._episodes(drawn, context).items():
                if self.validation:
                    curve = self._curve(kept[f"validation.{shots}"])
                    scores.choose(task, shots, self.seed, sweep, curve)
                found = kept[f"answers.{task}.{shots}"]
                right = found == stored.answers
                scores.add(task, shots, self.seed, "accuracy", right.mean(), right.size)
                self._keep(scores, task, examples, stored, found)
                losses = UnitLosses.of(right.ravel(), np.indices(right.shape)[0].ravel())
                scores.unit_losses.append((task, shots, "accuracy", 0, losses))
        write_arrays(context.output / EPISODES_FILE, **kept)
        return scores

    def _solve(self, context: Context) -> dict[str, np.ndarray]:
        @lru_cache(maxsize=1)
        def prepared(setting: int, task: int) -> Episodes:
            return self.solvers[setting].prepare(self.solvers[setting].tasks[task], context)

        validated = self._validate(context)
        kept = {f"validation.{shots}": found for shots, found in validated.items()}
        transductive = False
        for number, drawn in enumerate(self.tasks):
            for shots, stored in self._episodes(drawn, context).items():
                chosen = (self._curve(validated[shots]).best or 0) if validated else 0
                solver, shared = self.solvers[chosen], prepared(chosen, number)
                found = solver.logits(shared, stored, drawn.name).argmax(axis=-1)
                transductive = transductive or solver.is_transductive(shared, stored)
                kept[f"answers.{drawn.name}.{shots}"] = found.astype(np.int16)
                kept[f"setting.{drawn.name}.{shots}"] = np.array(chosen)
        return kept | {"transductive": np.array(transductive)}

    def _episodes(self, drawn: DrawEpisodes, context: Context) -> dict[int, EpisodeList]:
        count = self.method.options.episodes
        return {shots: stored.first(count) for shots, stored in drawn.read(context).items()}

    def _validate(self, context: Context) -> dict[int, np.ndarray]:
        """Each setting's accuracy and loss, by the shots. No example of any task is read here."""
        if not self.validation:
            return {}
        lists = self._episodes(self.validation, context)
        found = {shots: np.full((len(self.solvers), 2), np.nan) for shots in lists}
        for number, solver in enumerate(self.solvers):
            assert solver.validation
            shared = solver.prepare(solver.validation, context)
            for shots, stored in lists.items():
                with suppress(Diverged):
                    logits = np.vstack(list(solver.logits(shared, stored, "validation")))
                    truth = stored.answers.ravel()
                    right = logits.argmax(axis=1) == truth
                    losses = ClassTarget.numbered(logits.shape[1]).smooth_losses(logits, truth)
                    found[shots][number] = right.mean(), losses.mean()
        return found

    def _curve(self, validated: np.ndarray) -> ValidationCurve:
        assert self.validation
        held_out = "the held-out groups" if self.validation.classes.held_out else "the classes"
        data = f"episodes from {held_out} of {self.validation.task.name}"
        return ValidationCurve("accuracy", data, *validated.T.tolist())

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
