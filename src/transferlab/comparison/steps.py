"""The steps of `compare`, as one graph of jobs.

A study folder runs it as jobs, `transferlab.compare` runs it in memory, and the method `compare`
runs it inside each split of a study.

    read → embed → rank backbones → encode → judge sources → cross-validate → weigh → refit

With no target label, `adapt` takes the place of the last two.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from transferlab.comparison import defaults
from transferlab.comparison.adapting import Adapt
from transferlab.comparison.cross_validation import CrossValidate, Selection
from transferlab.comparison.curves import LearningCurves
from transferlab.comparison.images import Pixels, PretrainOnSource
from transferlab.comparison.outcome import Weigh
from transferlab.comparison.preparation import PickEmbeddedRows, Preparation, SampleSource
from transferlab.comparison.ranking import RankBackbones, RankedFeatureJobs
from transferlab.comparison.refit import Refit
from transferlab.comparison.sources import JudgeSources
from transferlab.datasets.reading import ReadDataset
from transferlab.evaluation.recipes import FeatureJobs
from transferlab.evaluation.splitters import KFold
from transferlab.features.blocks import Encode, VectorSource
from transferlab.features.embedding import Embedding, FetchBackbone
from transferlab.features.kinds import FEATURES
from transferlab.model.lineup import AnyMethod


@dataclass(frozen=True, kw_only=True)
class Steps:
    """Each property is a job, or several, which holds the jobs that it needs."""

    data: ReadDataset
    methods: Sequence[AnyMethod]
    splitter: KFold
    seeds: Sequence[int]
    metric: str | None = None
    margin: float = 0.0
    sources: int = 1
    group: str | None = None
    random_folds: KFold | None = None
    """Beside the `splitter`, if new rows may also lie among the labelled ones."""
    expected_weights: Mapping[str, float] = field(default_factory=dict)
    unadapted: Mapping[str, AnyMethod] = field(default_factory=dict)
    """With no target, what is cross-validated in each method's place."""
    backbones: Sequence[FetchBackbone] = ()
    parts: int = 1
    embedded_characters: int = defaults.EMBEDDED_CHARACTERS
    pretraining_steps: int = defaults.PRETRAINING_STEPS

    @cached_property
    def embedded_rows(self) -> PickEmbeddedRows | None:
        if not any(FEATURES[method.features].is_pretrained for method in self.methods):
            return None
        return PickEmbeddedRows(
            name="embedded", data=self.data, characters=self.embedded_characters
        )

    @cached_property
    def sample(self) -> SampleSource | None:
        if not self.unadapted:
            return None
        rows = self.embedded_rows
        return SampleSource(name="sample", data=self.data, embedded=rows, splitter=self.splitter)

    @cached_property
    def embeddings(self) -> list[Embedding]:
        """Jobs are named after their backbone, so they stay finished when others join or leave."""
        return [
            Embedding.of(
                f"embed.{job_name(one.backbone.name)}",
                self.data,
                one,
                self.parts,
                self.embedded_rows,
            )
            for one in self.backbones
            if self.embedded_rows
        ]

    @cached_property
    def ranking(self) -> RankBackbones | None:
        if len(self.embeddings) < 2:
            return None
        return RankBackbones(
            name="rank",
            selection=Selection(self.data, self.embedded_rows, self.sample),
            embeddings=self.embeddings,
            splitter=self.splitter,
            seeds=self.seeds,
            metric=self.metric,
        )

    @cached_property
    def pretrained(self) -> PretrainOnSource | None:
        if all(method.features != "source" for method in self.methods):
            return None
        folders, steps = self.data.loader.folders, self.pretraining_steps
        return PretrainOnSource(name="source", data=self.data, files=folders, steps=steps)

    @cached_property
    def pixels(self) -> Pixels:
        return Pixels(name="pixel-vectors", data=self.data, files=self.data.loader.folders)

    @cached_property
    def features(self) -> dict[str, FeatureJobs]:
        return self._features(hidden=self.group if self.random_folds else None)

    def _features(self, hidden: str | None) -> dict[str, FeatureJobs]:
        found: dict[str, FeatureJobs] = {}
        for name in {method.features for method in self.methods}:
            kind = FEATURES[name]
            vectors: VectorSource | None = None
            if kind.is_pretrained:
                vectors = self.ranking or self.embeddings[0]
            elif kind.vectors:
                vectors = self.pixels if kind.vectors == "pixels" else self.pretrained
            blocks = Encode(
                name=name, data=self.data, tokens=kind.tokens, vectors=vectors, hidden=hidden
            )
            found[name] = FeatureJobs(blocks, self.embeddings if kind.is_pretrained else ())
            if kind.is_pretrained and self.ranking:
                found[name] = RankedFeatureJobs(blocks, self.embeddings, ranking=self.ranking)
        return found

    def _preparation(
        self, selection: Selection, features: Mapping[str, FeatureJobs]
    ) -> Preparation:
        tuned = {name: jobs.for_methods(*self.methods) for name, jobs in features.items()}
        backbones = [one.backbone for one in self.backbones]
        return Preparation(selection, tuned, self.methods, backbones, self.ranking)

    @cached_property
    def judged_sources(self) -> JudgeSources | None:
        if self.sources < 2 or self.unadapted:
            return None
        return JudgeSources(
            name="sources",
            preparation=self._preparation(Selection(self.data, self.embedded_rows), self.features),
            splitter=self.splitter,
            seed=self.seeds[0],
            metric=self.metric,
            margin=self.margin,
            expected_weights=self.expected_weights,
        )

    @cached_property
    def preparation(self) -> Preparation:
        selection = Selection(self.data, self.embedded_rows, sources=self.judged_sources)
        return self._preparation(selection, self.features)

    @cached_property
    def evaluations(self) -> list[CrossValidate]:
        return self._evaluations(self.preparation, self.splitter, "")

    def _evaluations(
        self, preparation: Preparation, splitter: KFold, suffix: str
    ) -> list[CrossValidate]:
        tried = {one.name: one for one in self.unadapted.values() or self.methods}
        return [
            CrossValidate(
                name=f"{method.name}.seed{seed}{suffix}",
                method=method,
                seed=seed,
                task="source" if self.unadapted else "target",
                data=self.data,
                splitter=splitter,
                features=preparation.features[method.features].for_methods(method),
                selection=replace(preparation.selection, sample=self.sample),
            )
            for method in tried.values()
            for seed in self.seeds
        ]

    @cached_property
    def outcome(self) -> Weigh:
        return Weigh(
            name="weigh",
            preparation=self.preparation,
            evaluations=self.evaluations,
            splitter=self.splitter,
            metric=self.metric,
            expected_weights=self.expected_weights,
        )

    @cached_property
    def interpolating(self) -> tuple[Preparation, Weigh] | None:
        if not (splitter := self.random_folds):
            return None
        selection = replace(self.preparation.selection, interpolates=True)
        preparation = self._preparation(
            selection, self._features(None) if self.group else self.features
        )
        evaluations = self._evaluations(preparation, splitter, ".random")
        changes: dict[str, Any] = {
            "preparation": preparation,
            "evaluations": evaluations,
            "splitter": splitter,
        }
        return preparation, replace(self.outcome, name="weigh.random", **changes)

    @cached_property
    def model(self) -> Refit:
        return Refit(
            name="refit",
            preparation=self.preparation,
            outcome=self.outcome,
            pretrained=self.pretrained,
            group=self.group,
            interpolating=self.interpolating,
        )

    @cached_property
    def curves(self) -> LearningCurves:
        return LearningCurves(
            name="curve",
            preparation=self.preparation,
            outcome=self.outcome,
            splitter=self.splitter,
            seed=self.seeds[0],
        )

    @cached_property
    def adaptation(self) -> Adapt:
        return Adapt(
            name="adapt",
            preparation=self.preparation,
            evaluations=self.evaluations,
            unadapted=self.unadapted,
            metric=self.metric,
        )


def job_name(backbone: str) -> str:
    return re.sub(r"[^\w-]", "-", Path(backbone).name, flags=re.ASCII)[:60]
