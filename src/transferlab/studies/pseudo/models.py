"""The networks that a `pseudo-tasks` study has trained, as models that `transferlab.load` opens."""

import numpy as np

from transferlab.datasets.inputs import ImageInput
from transferlab.datasets.table import Table
from transferlab.datasets.targets.classes import PRIOR_DEVIATIONS, Softmax
from transferlab.features.blocks import FeatureBlocks
from transferlab.features.featuriser import Featuriser
from transferlab.jobs import Context
from transferlab.model.blend import Blend, Member
from transferlab.model.model import Model
from transferlab.model.readers import IMAGES_ALONE, Reader
from transferlab.model.recipe import Fitted
from transferlab.parts import read_value
from transferlab.studies.pseudo.evaluate import NETWORK, EvaluatePseudoTasks
from transferlab.studies.pseudo.plan import PseudoTaskSummary


def trained_models(summary: PseudoTaskSummary, context: Context) -> dict[str, Model]:
    """By method, the network of the largest budget and the lowest seed."""
    # A method's jobs are in order of budget.
    last = {job.method.name: job for job in summary.evaluations if job.seed == summary.seeds[0]}
    return {
        name: _model(job, context)
        for name, job in last.items()
        if (context.folders[job] / NETWORK).exists()
    }


def _model(job: EvaluatePseudoTasks, context: Context) -> Model:
    classifier, scores = read_value(context.folders[job] / NETWORK, {})
    dataset = context.result(job.data)
    (split,) = job.splitter.splits(dataset, job.seed)
    # A temperature alone changes no prediction, so the model is the one that was scored.
    truth, no_shifts = dataset.target.encode(dataset.labels[split.test]), scores[:0].astype(float)
    calibration = Softmax.fit(
        scores.astype(float), truth, np.ones(len(truth)), no_shifts, PRIOR_DEVIATIONS[False][:1]
    )
    features = FeatureBlocks.of(Table.of(1, vectors=np.zeros((1, 1))), "none")
    fitted = Fitted(Featuriser.fit(features, np.ones(1, bool)).portable(), classifier.readout)
    files = [one.values for one in dataset.table.inputs if isinstance(one, ImageInput)]
    white = float(files[0].whites[split.train].max()) if files else 0.0
    blend = Blend([Member("source", fitted, calibration, 1.0)])
    reader = Reader(IMAGES_ALONE, encoder=classifier.trunk, white=white)
    return Model(job.method.name, reader, blend, dataset.target)
