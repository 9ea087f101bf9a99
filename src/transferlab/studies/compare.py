"""The two kinds of study that `compare` writes for a user's own files: settings and plan."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from transferlab.comparison.adapting import Adapt
from transferlab.comparison.cross_validation import CrossValidate
from transferlab.comparison.curves import LearningCurves
from transferlab.comparison.defaults import (
    EMBEDDED_CHARACTERS,
    FOLDS,
    METRICS,
    PRETRAINING_STEPS,
    SOURCE_LIMIT,
    MetricName,
)
from transferlab.comparison.lineup import before_adapting, for_blending
from transferlab.comparison.outcome import Weigh
from transferlab.comparison.preparation import Preparation
from transferlab.comparison.refit import Refit
from transferlab.comparison.sources import JudgeSources
from transferlab.comparison.steps import Steps, job_name
from transferlab.datasets.files import Local
from transferlab.datasets.reading import ReadDataset
from transferlab.datasets.targets.classes import ClassTarget
from transferlab.datasets.user_files.layout import Layout
from transferlab.datasets.user_files.loaders import UserFiles
from transferlab.errors import ParameterError
from transferlab.evaluation.forward import Forward
from transferlab.evaluation.splitters import KFold
from transferlab.features.backbones.hub import Backbone
from transferlab.features.embedding import FetchBackbone
from transferlab.features.kinds import FEATURES, IMAGE_FEATURES, TABLE_FEATURES
from transferlab.model.catalog import METHOD_PACKAGES, MethodEntry
from transferlab.model.lineup import Lineup
from transferlab.studies.base import Study, Summary


@dataclass(frozen=True, kw_only=True)
class ComparisonSummary(Summary):
    evaluations: Sequence[CrossValidate]
    preparation: Preparation
    layout: Layout | None
    """None for images."""
    splitter: KFold
    backbone_not_fetched: str | None
    test: Local | None


@dataclass(frozen=True, kw_only=True)
class BlendSummary(ComparisonSummary):
    outcome: Weigh
    model: Refit
    curves: LearningCurves
    interpolating: Weigh | None
    judged_sources: JudgeSources | None
    source_names: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class AdaptationSummary(ComparisonSummary):
    adaptation: Adapt


class Comparison(Study):
    saves_model = True

    target: str | None = Field(
        None, description="The new data that has labels, relative to the study folder."
    )
    sources: list[str] = Field([], description="The old data.")
    source_names: list[str] = Field(
        [], description="What verdicts call each. By default, its path."
    )
    unlabelled: str | None = Field(
        None, description="New data with no labels. With no `target`, the model adapts to it."
    )
    test: str | None = Field(None, description="Labelled data to score the finished model on.")
    metric: MetricName | None = Field(
        None,
        description=f"One of {', '.join(f'`{name}`' for name in METRICS)}. By default `rmse`, "
        "`accuracy`, or `balanced_accuracy` if a class is rare.",
    )
    positive: str | None = Field(None, description="Of two classes, the one that F1 is about.")
    backbone: Backbone | None = Field(None, description="A pretrained model that makes features.")
    backbones: list[Backbone] = Field([], description="Several in its place, ranked by LogME.")
    parts: int = Field(1, ge=1, le=1000, description="The jobs that share a backbone's embedding.")
    backbone_not_fetched: str | None = Field(
        None, description="Records the default backbone that `compare` had to do without."
    )
    expected_weights: dict[str, Annotated[float, Field(gt=0)]] = Field(
        {},
        description="The methods' weights in the blend before any label is seen. Otherwise 1 for "
        "a transfer method, and 0.1 for a baseline.",
    )
    folds: int = Field(
        FOLDS, ge=2, description="Cross-validation folds of the labelled target rows."
    )
    repeats: int = Field(2, ge=1, le=100, description="Rounds of cross-validation, for each seed.")
    source_limit: int = Field(
        SOURCE_LIMIT,
        ge=100,
        description="In a fold, source rows × classes is cut to this, at random.",
    )

    @property
    def layout(self) -> Layout | None:
        return None

    @abstractmethod
    def lineup(self, path: str, folder: Path) -> Lineup: ...

    def plan(self, name: str, folder: Path, path: str = "") -> BlendSummary | AdaptationSummary:
        """`path` is what messages call these settings, if they are not in params.yaml."""
        self._check(path := path or f"studies.{name}")
        lineup, listed = self.lineup(path, folder), dict(self)["methods"]
        unadapted = {}
        if self.target:
            lineup = for_blending(lineup, listed, bool(self.sources))
        else:
            lineup = Lineup({method: lineup.methods[method] for method in listed}, {})
            unadapted = before_adapting(list(lineup.methods.values()), f"{path}.methods")
        target, unlabelled, test = (
            Local(n) if n else None for n in (self.target, self.unlabelled, self.test)
        )
        files = UserFiles(
            target, list(map(Local, self.sources)), unlabelled, self.layout, self.positive
        )
        steps = Steps(
            data=ReadDataset(name="own", loader=files),
            methods=list(lineup.methods.values()),
            **self._splitting(path),
            margin=self.margin,
            sources=len(self.sources),
            seeds=sorted(self.seeds),
            metric=self.metric,
            expected_weights=self.expected_weights,
            unadapted=unadapted,
            backbones=self._backbones(lineup, path, folder),
            **self.model_dump(include={"parts", "embedded_characters", "pretraining_steps"}),
        )
        shared: dict[str, Any] = {
            "name": name,
            "evaluations": steps.evaluations,
            "margin": self.margin,
            "baselines": lineup.baselines,
            "preparation": steps.preparation,
            "layout": self.layout,
            "splitter": steps.splitter,
            "backbone_not_fetched": self.backbone_not_fetched,
            "test": test,
        }
        if unadapted:
            return AdaptationSummary(**shared, adaptation=steps.adaptation)
        return BlendSummary(
            **shared,
            outcome=steps.outcome,
            model=steps.model,
            curves=steps.curves,
            interpolating=steps.interpolating[1] if steps.interpolating else None,
            judged_sources=steps.judged_sources,
            source_names=self.source_names
            if len(self.source_names) == len(self.sources)
            else self.sources,
        )

    def _splitting(self, path: str) -> dict[str, Any]:
        random, layout = KFold(self.folds, self.repeats, self.source_limit), self.layout
        if not layout:
            return {"splitter": random}
        splitter = replace(random, by_column=bool(layout.group))
        if layout.time and self.target:
            if not layout.horizon or layout.gap >= layout.horizon:
                raise ParameterError(
                    f"{path}.horizon", "with `time` it is required, and more than `gap`"
                )
            splitter = Forward(**vars(splitter), horizon=layout.horizon, gap=layout.gap)
        is_open = layout.interpolates and splitter != random
        return {
            "splitter": splitter,
            "group": layout.group,
            "random_folds": random if is_open else None,
        }

    def _check(self, path: str) -> None:
        if not (self.target or (self.unlabelled and self.sources)):
            problem = "required, unless `unlabelled` and `sources` are given"
            raise ParameterError(f"{path}.target", problem)
        if self.reference and not self.target:
            raise ParameterError(f"{path}.reference", "with no `target`, no gain can be measured")
        classifies = self.layout is None or self.layout.task == "classification"
        if self.metric and (self.metric in ClassTarget.metrics) != classifies:
            kind = "numbers" if classifies else "classes"
            raise ParameterError(f"{path}.metric", f"{self.metric} is for {kind}")
        if self.backbone and self.backbones:
            raise ParameterError(f"{path}.backbones", "it takes the place of `backbone`; give one")

    def _backbones(self, lineup: Lineup, path: str, folder: Path) -> list[FetchBackbone]:
        if not any(FEATURES[method.features].is_pretrained for method in lineup.methods.values()):
            return []
        places = {f"{path}.backbones.{number}": one for number, one in enumerate(self.backbones)}
        if not (places := {f"{path}.backbone": self.backbone} if self.backbone else places):
            raise ParameterError(f"{path}.backbone", "a method uses it, so it is required")
        for place, backbone in places.items():
            is_pinned = re.fullmatch("[0-9a-f]{40}", backbone.revision or "")
            if not (is_pinned or Path(backbone.name).is_absolute()):
                raise ParameterError(f"{place}.revision", "give a commit; a branch could move")
        return [FetchBackbone.of(job_name(b.name), b, folder, place) for place, b in places.items()]


class TableComparison(Layout, Comparison):
    embedded_characters: int = Field(
        EMBEDDED_CHARACTERS,
        ge=1000,
        description="Source rows are embedded, at random, up to this much text.",
    )
    features: Literal["words", "characters", "embedding", "combined"] | None = Field(
        None,
        description="How a method reads text, unless its name or `use` says so, as in "
        "`characters+pooled`. One of `words`, `characters`, `embedding` (the default if there is "
        "a backbone), and `combined`, which is the last two side by side.",
    )
    methods: dict[str, MethodEntry] = Field(
        description="As in a `domains` study. With no `target`, those that need no target label."
    )

    @property
    def layout(self) -> Layout:
        return Layout(**{name: getattr(self, name) for name in Layout.model_fields})

    def lineup(self, path: str, folder: Path) -> Lineup:
        if not (used := self.columns.used):
            raise ParameterError(f"{path}.columns", "at least one column is needed")
        if self.label.casefold() in map(str.casefold, used):
            raise ParameterError(f"{path}.columns", f"{self.label!r} is the label")
        usual = self.features or ("embedding" if self.backbone or self.backbones else "words")
        return Lineup.of(self.methods, TABLE_FEATURES, usual, f"{path}.methods", folder)


class ImageComparison(Comparison):
    pretraining_steps: int = Field(
        PRETRAINING_STEPS, ge=1, description="Steps of the `source` encoder's training."
    )
    methods: dict[str, MethodEntry] = Field(
        description="Each is named, or has `use`, `<features>+<method>`: `pixels`, `backbone` or "
        "`source`, with a few-shot classifier or a method of a `domains` study."
    )

    def lineup(self, path: str, folder: Path) -> Lineup:
        kinds = [k for k in IMAGE_FEATURES if k != "source" or (self.sources and self.target)]
        packages = ["fewshot.classifiers", *METHOD_PACKAGES]
        usual = "backbone" if self.backbone or self.backbones else "pixels"
        return Lineup.of(self.methods, kinds, usual, f"{path}.methods", folder, packages)
