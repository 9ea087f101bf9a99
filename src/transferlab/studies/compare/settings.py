"""The options of the two kinds of study on a user's own files."""

import re
from abc import abstractmethod
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from transferlab.comparison.folds import Folding
from transferlab.comparison.question import Question
from transferlab.datasets.user_files.layout import Layout
from transferlab.errors import ParameterError
from transferlab.evaluation.metrics import METRICS, MetricName
from transferlab.features.backbones.settings import Backbone
from transferlab.features.kinds import FEATURES, IMAGE_FEATURES, TABLE_FEATURES
from transferlab.studies.base import Study
from transferlab.studies.catalog import METHOD_PACKAGES, MethodEntry
from transferlab.studies.compare.defaults import FOLDS, SOURCE_LIMIT
from transferlab.studies.compare.lineup import ListedMethod, line_up, with_source_only
from transferlab.studies.jobs import Job


class Comparison(Study):
    saves_model = True

    target: str = Field(description="The new data, relative to the study folder.")
    sources: list[str] = Field([], description="The old data.")
    test: str | None = Field(None, description="Labelled data to score the finished model on.")
    metric: MetricName | None = Field(
        None,
        description=f"One of {', '.join(f'`{name}`' for name in METRICS)}. By default `rmse`, "
        "`accuracy`, or `balanced_accuracy` if a class is rare.",
    )
    backbone: Backbone | None = Field(None, description="A pretrained model that makes features.")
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
        backbone = self.backbone, self.backbone_not_fetched
        return Question(self.layout, *backbone, folding, self.metric, self.margin)

    @abstractmethod
    def _line_up(self, path: str, folder: Path) -> list[ListedMethod]: ...

    def lineup(self, path: str, folder: Path) -> list[ListedMethod]:
        classifies = self.layout is None or self.layout.task == "classification"
        if self.metric and METRICS[self.metric].for_classes != classifies:
            kind = "numbers" if classifies else "classes"
            raise ParameterError(f"{path}.metric", f"{self.metric} is for {kind}")
        lineup = self._line_up(path, folder)
        lineup = with_source_only(lineup) if self.sources else lineup
        if any(FEATURES[entry.features].is_pretrained for entry in lineup):
            if self.backbone is None:
                raise ParameterError(f"{path}.backbone", "a method uses it, so it is required")
            is_pinned = re.fullmatch("[0-9a-f]{40}", self.backbone.revision or "")
            if not (is_pinned or Path(self.backbone.name).is_absolute()):
                raise ParameterError(
                    f"{path}.backbone.revision", "give a commit; a branch could move"
                )
        return lineup

    def plan(self, name: str, folder: Path) -> Job:
        from transferlab.studies.compare.plan import plan_comparison

        return plan_comparison(self, name, folder)


class TableComparison(Layout, Comparison):
    embedded_characters: int = Field(
        1_000_000, ge=1000, description="Source rows are embedded, at random, up to this much text."
    )
    features: Literal["words", "characters", "embedding", "combined"] | None = Field(
        None,
        description="How a method reads text, unless its name or `use` says so, as in "
        "`characters+pooled`. One of `words`, `characters`, `embedding` (the default if there is "
        "a backbone), and `combined`, which is the last two side by side.",
    )
    methods: dict[str, MethodEntry] = Field(description="As in a `domains` study.")

    @property
    def layout(self) -> Layout:
        return Layout(**{name: getattr(self, name) for name in Layout.model_fields})

    def _line_up(self, path: str, folder: Path) -> list[ListedMethod]:
        if not (used := self.columns.used):
            raise ParameterError(f"{path}.columns", "at least one column is needed")
        if self.label.casefold() in map(str.casefold, used):
            raise ParameterError(f"{path}.columns", f"{self.label!r} is the label")
        usual = self.features or ("embedding" if self.backbone else "words")
        return line_up(
            self.methods, METHOD_PACKAGES, TABLE_FEATURES, usual, f"{path}.methods", folder
        )


class ImageComparison(Comparison):
    pretraining_steps: int = Field(
        300, ge=1, description="Steps of the `source` encoder's training."
    )
    methods: dict[str, MethodEntry] = Field(
        description="Each is named, or has `use`, `<features>+<method>`: `pixels`, `backbone` or "
        "`source`, with a few-shot classifier or a method of a `domains` study."
    )

    def _line_up(self, path: str, folder: Path) -> list[ListedMethod]:
        kinds = [kind for kind in IMAGE_FEATURES if self.sources or kind != "source"]
        packages = ["fewshot.classifiers", *METHOD_PACKAGES]
        usual = "backbone" if self.backbone else "pixels"
        return line_up(self.methods, packages, kinds, usual, f"{path}.methods", folder)
