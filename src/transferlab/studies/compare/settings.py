"""The options of the two kinds of study on a user's own files."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from transferlab.comparison.defaults import EMBEDDED_CHARACTERS, FOLDS, SOURCE_LIMIT
from transferlab.comparison.folds import Folding
from transferlab.comparison.question import Question
from transferlab.datasets.user_files.layout import Layout
from transferlab.errors import ParameterError
from transferlab.evaluation.metrics import METRICS, MetricName
from transferlab.features.backbones.settings import Backbone
from transferlab.features.kinds import FEATURES, IMAGE_FEATURES, TABLE_FEATURES
from transferlab.jobs import Job
from transferlab.model.catalog import METHOD_PACKAGES, MethodEntry
from transferlab.options import BASELINE
from transferlab.studies.base import Study
from transferlab.studies.compare.lineup import (
    ListedMethod,
    resolve,
    with_source_only,
    with_their_baselines,
    with_unadapted,
)


class Comparison(Study):
    saves_model = True

    target: str | None = Field(
        None, description="The new data that has labels, relative to the study folder."
    )
    sources: list[str] = Field([], description="The old data.")
    unlabelled: str | None = Field(
        None, description="New data with no labels. With no `target`, the model adapts to it."
    )
    test: str | None = Field(None, description="Labelled data to score the finished model on.")
    metric: MetricName | None = Field(
        None,
        description=f"One of {', '.join(f'`{name}`' for name in METRICS)}. By default `rmse`, "
        "`accuracy`, or `balanced_accuracy` if a class is rare.",
    )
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

    @property
    def question(self) -> Question:
        folding = Folding(self.folds, self.repeats, self.source_limit)
        backbones = [self.backbone] if self.backbone else self.backbones
        return Question(
            self.layout, backbones, self.backbone_not_fetched, folding, self.metric, self.margin
        )

    @property
    def characters(self) -> int:
        """How much of the source's text is embedded."""
        return 0

    @abstractmethod
    def _resolve(
        self, always: Mapping[str, MethodEntry], path: str, folder: Path
    ) -> list[ListedMethod]:
        """Its `methods`, after those that it `always` has."""

    def lineup(self, path: str, folder: Path) -> list[ListedMethod]:
        lineup = with_their_baselines(self._checked({BASELINE: None}, path, folder))
        return with_source_only(lineup) if self.sources else lineup

    def lineup_without_target(
        self, path: str, folder: Path
    ) -> list[tuple[ListedMethod, ListedMethod]]:
        if not (self.unlabelled and self.sources):
            raise ParameterError(
                f"{path}.target", "required, unless `unlabelled` and `sources` are given"
            )
        if self.reference:
            raise ParameterError(f"{path}.reference", "with no `target`, no gain can be measured")
        return with_unadapted(self._checked({}, path, folder), f"{path}.methods")

    def _checked(
        self, always: Mapping[str, MethodEntry], path: str, folder: Path
    ) -> list[ListedMethod]:
        classifies = self.layout is None or self.layout.task == "classification"
        if self.metric and METRICS[self.metric].for_classes != classifies:
            kind = "numbers" if classifies else "classes"
            raise ParameterError(f"{path}.metric", f"{self.metric} is for {kind}")
        if self.backbone and self.backbones:
            raise ParameterError(f"{path}.backbones", "it takes the place of `backbone`; give one")
        listed, backbones = self._resolve(always, path, folder), self.question.backbones
        if any(FEATURES[entry.features].is_pretrained for entry in listed):
            if not backbones:
                raise ParameterError(f"{path}.backbone", "a method uses it, so it is required")
            for number, backbone in enumerate(backbones):
                place = f"{path}.backbones.{number}" if self.backbones else f"{path}.backbone"
                is_pinned = re.fullmatch("[0-9a-f]{40}", backbone.revision or "")
                if not (is_pinned or Path(backbone.name).is_absolute()):
                    raise ParameterError(f"{place}.revision", "give a commit; a branch could move")
        return listed

    def plan(self, name: str, folder: Path) -> Job:
        from transferlab.studies.compare.plan import plan_comparison, plan_without_target

        return (plan_comparison if self.target else plan_without_target)(self, name, folder)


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

    @property
    def characters(self) -> int:
        return self.embedded_characters

    def _resolve(
        self, always: Mapping[str, MethodEntry], path: str, folder: Path
    ) -> list[ListedMethod]:
        if not (used := self.columns.used):
            raise ParameterError(f"{path}.columns", "at least one column is needed")
        if self.label.casefold() in map(str.casefold, used):
            raise ParameterError(f"{path}.columns", f"{self.label!r} is the label")
        usual = self.features or ("embedding" if self.question.backbones else "words")
        return resolve(
            {**always, **self.methods},
            METHOD_PACKAGES,
            TABLE_FEATURES,
            usual,
            f"{path}.methods",
            folder,
        )


class ImageComparison(Comparison):
    pretraining_steps: int = Field(
        300, ge=1, description="Steps of the `source` encoder's training."
    )
    methods: dict[str, MethodEntry] = Field(
        description="Each is named, or has `use`, `<features>+<method>`: `pixels`, `backbone` or "
        "`source`, with a few-shot classifier or a method of a `domains` study."
    )

    def _resolve(
        self, always: Mapping[str, MethodEntry], path: str, folder: Path
    ) -> list[ListedMethod]:
        kinds = [k for k in IMAGE_FEATURES if k != "source" or (self.sources and self.target)]
        packages = ["fewshot.classifiers", *METHOD_PACKAGES]
        usual = "backbone" if self.question.backbones else "pixels"
        return resolve(
            {**always, **self.methods}, packages, kinds, usual, f"{path}.methods", folder
        )
