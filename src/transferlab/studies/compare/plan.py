"""The jobs of a study on a user's own files."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from transferlab.datasets.files import Local
from transferlab.features.kinds import FEATURES, Vectors
from transferlab.studies.compare.count import CountFeatures
from transferlab.studies.compare.cross_validate import CrossValidate
from transferlab.studies.compare.curve import DrawCurves
from transferlab.studies.compare.read import ReadImages, ReadTables
from transferlab.studies.compare.refit import Refit
from transferlab.studies.compare.summary import ComparisonSummary
from transferlab.studies.compare.trials import Trials
from transferlab.studies.compare.vectors import EmbedImages, EmbedTexts, Pixels, PretrainOnSource
from transferlab.studies.jobs import Job

if TYPE_CHECKING:
    from transferlab.studies.compare.settings import Comparison


def plan_comparison(study: Comparison, name: str, folder: Path) -> Job:
    lineup, question = study.lineup(f"studies.{name}", folder), study.question
    files = [Local(path) for path in (study.target, *study.sources)]
    data: Job = ReadImages(name="own", files=files)
    if question.layout:
        data = ReadTables(name="own", files=files, layout=question.layout)
    kinds = {entry.features: FEATURES[entry.features].vectors for entry in lineup}
    vectors = {kind: _vectors(study, kind, data, files) for kind in kinds.values() if kind}
    features = {
        title: CountFeatures(name=title, data=data, vectors=kind and vectors[kind])
        for title, kind in kinds.items()
    }
    evaluations = [
        CrossValidate(
            name=f"{entry.method.name}.seed{seed}",
            method=entry.method,
            seed=seed,
            data=data,
            features=features[entry.features],
            folding=question.folding,
        )
        for entry in lineup
        for seed in sorted(study.seeds)
    ]
    methods = [entry.method for entry in lineup]
    trials = Trials(data, features, evaluations, methods, study.expected_weights)
    encoder = vectors.get("source")
    return ComparisonSummary(
        name=name,
        evaluations=evaluations,
        margin=study.margin,
        baselines={e.method.name: e.baseline for e in lineup if e.baseline},
        trials=trials,
        question=question,
        refit=Refit(name="refit", trials=trials, question=question, encoder=encoder),
        curves=DrawCurves(name="curve", trials=trials, question=question),
        test=Local(study.test) if study.test else None,
    )


def _vectors(study: Comparison, kind: Vectors, data: Job, files: list[Local]) -> Job:
    settings = dict(study)
    if kind == "pixels":
        return Pixels(name="pixel-vectors", data=data)
    if kind == "source":
        return PretrainOnSource(name=kind, data=data, steps=settings["pretraining_steps"])
    assert study.backbone
    weights = Local(study.backbone.name) if Path(study.backbone.name).is_absolute() else None
    if kind == "backbone":
        return EmbedImages(
            name="embed", data=data, backbone=study.backbone, weights=weights, files=files
        )
    characters = settings["embedded_characters"]
    return EmbedTexts(
        name="embed", data=data, backbone=study.backbone, weights=weights, characters=characters
    )
