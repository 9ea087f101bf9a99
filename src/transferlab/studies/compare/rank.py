"""The job that ranks several backbones, and hands on the vectors of the one that it chooses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from transferlab.comparison.folds import Folding
from transferlab.comparison.ranking import Ranking, rank_backbones
from transferlab.datasets.table import Table
from transferlab.evaluation.metrics import MetricName
from transferlab.jobs import Context, Job
from transferlab.storage import read_json, write_json
from transferlab.studies.compare.count import VECTORS
from transferlab.studies.compare.example_files import stored_examples


class RankBackbones(Job):
    stage = "features"

    data: Job
    scored: Job
    """It has the examples that are cross-validated."""
    embeddings: Sequence[Job]
    folding: Folding
    seeds: Sequence[int]
    metric: MetricName | None

    def run(self, context: Context) -> None:
        folders, output = context.folders, context.output
        embeddings = [np.load(folders[job] / VECTORS) for job in self.embeddings]
        rows = Table.read(folders[self.data]), stored_examples(folders[self.scored])
        ranking = rank_backbones(embeddings, *rows, self.folding, self.seeds, self.metric)
        for number, vectors in ranking.vectors.items():
            np.save(output / _file(number, ranking), vectors)
        write_json(output / "ranking.json", vars(ranking) | {"vectors": sorted(ranking.vectors)})


def stored_ranking(context: Context, job: RankBackbones | None) -> Ranking | None:
    if job is None:
        return None
    folder = context.folders[job]
    ranking = Ranking(**read_json(folder / "ranking.json"))
    vectors = {n: np.load(folder / _file(n, ranking), mmap_mode="r") for n in ranking.vectors}
    return replace(ranking, vectors=vectors)


def _file(number: int, ranking: Ranking) -> str:
    return VECTORS if number == ranking.chosen else f"{number}.npy"
