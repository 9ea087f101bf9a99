"""The jobs of a study on a user's own files."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from transferlab.datasets.files import Local
from transferlab.features.backbones.settings import Backbone
from transferlab.features.embedding import FetchBackbone, embedding_parts
from transferlab.features.kinds import FEATURES, Vectors
from transferlab.jobs import Job
from transferlab.studies.compare.adapt import Adapt
from transferlab.studies.compare.count import CountFeatures
from transferlab.studies.compare.cross_validate import CrossValidate
from transferlab.studies.compare.curve import DrawCurves
from transferlab.studies.compare.embed import EmbedRows, JoinParts, PickRows
from transferlab.studies.compare.lineup import ListedMethod
from transferlab.studies.compare.rank import RankBackbones
from transferlab.studies.compare.read import Read, ReadImages, ReadTables
from transferlab.studies.compare.refit import Refit
from transferlab.studies.compare.sample import SampleSource
from transferlab.studies.compare.summary import ComparisonSummary
from transferlab.studies.compare.trials import Preparation, SourceTrials, Trials
from transferlab.studies.compare.unlabelled_summary import UnlabelledSummary
from transferlab.studies.compare.vectors import Pixels, PretrainOnSource
from transferlab.studies.originals import StoredOriginals, tunes_backbone

if TYPE_CHECKING:
    from transferlab.studies.compare.settings import Comparison


def plan_comparison(study: Comparison, name: str, folder: Path) -> Job:
    lineup, question = study.lineup(f"studies.{name}", folder), study.question
    preparation, scored = _prepare(study, lineup, name, folder)
    evaluations = _evaluations(study, lineup, preparation, scored)
    methods = [entry.method for entry in lineup]
    trials = Trials(preparation, evaluations, methods, study.expected_weights)
    pretrained = preparation.features.get("source")
    encoder = pretrained.vectors if pretrained else None
    return ComparisonSummary(
        name=name,
        evaluations=evaluations,
        margin=study.margin,
        baselines={e.method.name: e.baseline for e in lineup if e.baseline},
        trials=trials,
        question=question,
        refit=Refit(name="refit", trials=trials, question=question, encoder=encoder),
        curves=DrawCurves(name="curve", trials=trials, question=question),
        test=_local(study.test),
    )


def plan_without_target(study: Comparison, name: str, folder: Path) -> Job:
    pairs, question = study.lineup_without_target(f"studies.{name}", folder), study.question
    preparation, sample = _prepare(study, [entry for entry, _ in pairs], name, folder)
    plain = list({entry.method.name: entry for _, entry in pairs}.values())
    evaluations = _evaluations(study, plain, preparation, sample)
    trials = SourceTrials(preparation, sample, evaluations, pairs, study.metric)
    return UnlabelledSummary(
        name=name,
        evaluations=evaluations,
        margin=study.margin,
        trials=trials,
        question=question,
        adapt=Adapt(name="adapt", trials=trials, question=question),
        test=_local(study.test),
    )


def _evaluations(
    study: Comparison, lineup: Sequence[ListedMethod], preparation: Preparation, scored: Job
) -> list[CrossValidate]:
    return [
        CrossValidate(
            name=f"{entry.method.name}.seed{seed}",
            method=entry.method,
            seed=seed,
            data=scored,
            features=preparation.features[entry.features],
            ranking=preparation.ranking if FEATURES[entry.features].is_pretrained else None,
            folding=study.question.folding,
            originals=preparation.originals if _fine_tunes(entry) else (),
        )
        for entry in lineup
        for seed in sorted(study.seeds)
    ]


def _prepare(
    study: Comparison, lineup: Sequence[ListedMethod], name: str, folder: Path
) -> tuple[Preparation, Job]:
    """Also the job that has the examples to cross-validate on."""
    data, question, rows, ranking = _read(study), study.question, None, None
    features = {entry.features for entry in lineup}
    images = [] if question.layout else data.files
    if any(FEATURES[title].is_pretrained for title in features):
        rows = PickRows(name="embedded", data=data, files=images, characters=study.characters)
    scored: Job = data
    if not study.target:
        scored = SampleSource(name="sample", data=data, embedded=rows, folding=question.folding)
    embeddings = [_embed(study, one, rows, name, folder) for one in question.backbones if rows]
    if len(embeddings) > 1:
        ranking = RankBackbones(
            name="rank",
            data=data,
            scored=scored,
            embeddings=embeddings,
            folding=question.folding,
            seeds=sorted(study.seeds),
            metric=study.metric,
        )

    def vectors(kind: Vectors | None) -> Job | None:
        if kind == "pixels":
            return Pixels(name="pixel-vectors", data=data, files=images)
        if kind == "source":
            steps = dict(study)["pretraining_steps"]
            return PretrainOnSource(name=kind, data=data, files=images, steps=steps)
        return (ranking or embeddings[0]) if kind else None

    counted = {
        title: CountFeatures(name=title, data=data, vectors=vectors(FEATURES[title].vectors))
        for title in sorted(features)
    }
    tuned = embeddings if any(map(_fine_tunes, lineup)) else []
    originals = [StoredOriginals.of(job.parts[0]) for job in tuned]
    return Preparation(data, counted, ranking, originals), scored


def _fine_tunes(entry: ListedMethod) -> bool:
    return FEATURES[entry.features].is_pretrained and tunes_backbone(entry.method)


def _read(study: Comparison) -> Read:
    target, unlabelled = _local(study.target), _local(study.unlabelled)
    sources = list(map(Local, study.sources))
    if layout := study.layout:
        return ReadTables(
            name="own", target=target, sources=sources, unlabelled=unlabelled, layout=layout
        )
    return ReadImages(name="own", target=target, sources=sources, unlabelled=unlabelled)


def _embed(
    study: Comparison, backbone: Backbone, rows: PickRows, name: str, folder: Path
) -> JoinParts:
    """Its jobs are named after it, so that they stay finished when others join or leave."""
    title = re.sub(r"[^\w-]", "-", Path(backbone.name).name, flags=re.ASCII)[:60]
    place = f"studies.{name}.backbone" + "s" * bool(study.backbones)
    whole = EmbedRows(
        name=f"embed.{title}",
        data=rows.data,
        files=rows.files,
        backbone=FetchBackbone.of(title, backbone, folder, place),
        rows=rows,
    )
    return JoinParts(name=f"join.{title}", rows=rows, parts=embedding_parts(whole, study.parts))


def _local(path: str | None) -> Local | None:
    return Local(path) if path else None
