"""The job that cross-validates one method on a user's data."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from transferlab.comparison.candidate import Candidate
from transferlab.comparison.folds import Fold, Folding
from transferlab.comparison.prepared import with_backbones
from transferlab.comparison.trial import Fitter, Trial
from transferlab.datasets.user_files.examples import Examples
from transferlab.evaluation.loop import Evaluation, Scores
from transferlab.evaluation.metrics import error_rate, root_mean_squared_error
from transferlab.features.blocks import FeatureBlocks
from transferlab.jobs import Context, Job
from transferlab.storage import read_json, write_json
from transferlab.studies.compare.count import CountFeatures
from transferlab.studies.compare.example_files import stored_examples
from transferlab.studies.compare.lineup import ListedMethod
from transferlab.studies.compare.rank import RankBackbones, stored_ranking
from transferlab.studies.originals import StoredOriginals


class CrossValidate(Evaluation):
    data: Job
    features: CountFeatures
    ranking: RankBackbones | None
    folding: Folding
    originals: Sequence[StoredOriginals] = ()

    @property
    def neural(self) -> bool:
        return bool(self.originals)

    @property
    def candidate(self) -> Candidate:
        return ListedMethod(self.method, self.features.name).candidate

    def run(self, context: Context) -> None:
        examples = stored_examples(context.folders[self.data])
        fitter = Fitter(examples, FeatureBlocks.read(context.folders[self.features]))
        originals = [one.read(context) for one in self.originals]
        fitter = with_backbones(fitter, stored_ranking(context, self.ranking), originals)
        folds = list(self.folding.deal(examples, self.seed))
        trial = fitter.cross_validate(self.candidate, folds)
        about = asdict(replace(trial, curves=()))
        np.save(context.output / "held_out.npy", about.pop("scores"))
        write_json(context.output / "trial.json", about)
        self._scores(trial, folds, examples).write(context.output)

    def _scores(self, trial: Trial, folds: Sequence[Fold], examples: Examples) -> Scores:
        # It is given only rows that really have no label, never the rows that it is tested on.
        scores = Scores(self.method, transductive=False, uses_source=self.candidate.uses_source)
        (task, metric), scored = fold_case(examples), examples.scored
        if trial.declined:
            scores.decline(task, 1, metric, trial.declined)
            return scores
        for fold, curve in zip(folds, trial.curves, strict=False):
            scores.choose(task, 1, fold.number, self.method.sweep, curve)
        for fold in folds:
            found = trial.scores[fold.repeat, np.searchsorted(scored, fold.test)]
            case, labels = (task, 1, fold.number), examples.labels[fold.test]
            if examples.classes:
                found = found.argmax(axis=1)
                value = 1 - error_rate(labels, found)
            else:
                found = found[:, 0]
                value = root_mean_squared_error(labels, found)
            scores.add(*case, metric, value, len(fold.test))
            scores.keep(*case, fold.test, labels, found, examples.class_names or None)
        return scores


def fold_case(examples: Examples) -> tuple[str, str]:
    """The task and the metric in results.csv. A fold has too few rows for the other metrics."""
    metric = "accuracy" if examples.classes else "rmse"
    return ("target", metric) if len(examples.labelled) else ("source", f"{metric}_on_source")


def stored_trial(folder: Path) -> Trial:
    return Trial(np.load(folder / "held_out.npy"), **read_json(folder / "trial.json"))
