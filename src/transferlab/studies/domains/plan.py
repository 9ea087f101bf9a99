"""The options and the jobs of a `domains` study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Annotated

from pydantic import Discriminator, Field, Tag

from transferlab.errors import ParameterError, unknown
from transferlab.features.embedding import BackboneEntry, EmbedPart, FetchBackbone, embedding_parts
from transferlab.jobs import Job
from transferlab.model.catalog import MethodEntry
from transferlab.options import BASELINE, MethodOptions
from transferlab.settings import Settings
from transferlab.studies.base import Study
from transferlab.studies.domains import whole_comparison
from transferlab.studies.domains.distance import MeasureDistance
from transferlab.studies.domains.embedded import JoinEmbeddings
from transferlab.studies.domains.evaluate import FitAndScore
from transferlab.studies.domains.features import CountWords, Features
from transferlab.studies.domains.imbalance import Imbalance
from transferlab.studies.domains.lineup import USUAL, WORDS, Lineup
from transferlab.studies.domains.prepare import ReadDomains
from transferlab.studies.domains.protocol import BudgetKind
from transferlab.studies.domains.summary import DomainsSummary
from transferlab.studies.domains.tasks import task_jobs
from transferlab.studies.domains.user_tables import UserTables
from transferlab.studies.originals import StoredOriginals, tunes_backbone
from transferlab.validation import Distinct, Name

Counts = Annotated[list[Annotated[int, Field(ge=0)]], Distinct]


class Corruption(Settings):
    shares: Annotated[list[Annotated[float, Field(gt=0, le=1)]], Distinct] = Field(
        [], description="Shares of the source's labels to shuffle, at the smallest budget."
    )
    methods: list[str] | None = Field(None, description="The methods to run so. By default, all.")


class DomainsStudy(Study):
    dataset: Annotated[
        Annotated[str, Tag("[name]")] | Annotated[UserTables, Tag("[tables]")],
        Discriminator(lambda given: "[name]" if isinstance(given, str) else "[tables]"),
    ] = Field(description="The name of a data set with domains, or your own tables or images.")
    tasks: Annotated[list[str], Distinct] | None = Field(
        None, min_length=1, description="The data set's tasks to run, if it has several."
    )
    backbone: BackboneEntry | None = Field(
        None,
        description="The pretrained model that makes the features of the texts or images. "
        "`words+<method>` then runs a method without it.",
    )
    backbones: dict[Name, BackboneEntry] = Field(
        {}, description="Further ones. `<name>+<method>` runs a method on one of these."
    )
    parts: int = Field(4, ge=1, le=1000, description="The jobs that share a backbone's embedding.")
    budgets: Annotated[list[Annotated[float, Field(ge=0)]], Distinct] = Field(
        [0.01],
        min_length=1,
        description="Labelled target rows ÷ source rows. At 0, only methods that need none run.",
    )
    labels: Counts | None = Field(
        None, min_length=1, description="In place of `budgets`: numbers of labelled target rows."
    )
    labels_a_class: Counts | None = Field(
        None, min_length=1, description="Or: numbers of labelled target rows in each class."
    )
    repeats: int = Field(
        10,
        ge=1,
        le=1000,
        description="Draws of the labelled rows, for each seed. At a budget of 0 nothing is "
        "drawn, so a seed has one.",
    )
    source_rows: int | None = Field(None, ge=1, description="Draw this many source rows a repeat.")
    methods: dict[str, MethodEntry] = Field(description="The methods, each with its settings.")
    corruption: Corruption = Field(Corruption(), description="A sweep over a damaged source.")
    imbalance: Annotated[list[Imbalance], Distinct] = Field(
        [],
        description="Further targets at a budget of 0: `uneven` thins the classes out, down to a "
        "tenth, and `absent` leaves out half of them.",
    )
    task_groups: dict[Name, list[str]] = Field(
        {}, description="Sets of tasks that the report also sums up, each apart."
    )

    def plan(self, name: str, folder: Path) -> Job:
        path = f"studies.{name}"
        budget_kind, budgets = self._budgets(path)
        tasks = task_jobs(self.dataset, self.tasks, path, folder)
        for group, members in self.task_groups.items():
            for task in sorted(set(members) - set(names := [task.name for task in tasks])):
                raise ParameterError(f"{path}.task_groups.{group}", unknown("task", task, names))
        lineup = Lineup.of(self.methods, [WORDS, *self.backbones], f"{path}.methods", folder)
        lineup = lineup.with_source_only() if 0 in budgets else lineup
        features = self._features(tasks, lineup, path, folder)
        runs_at = self._budgets_by_method(lineup, budgets, path)
        swept, evaluations = self._swept(path, lineup.baselines), []
        for data, method, seed in product(tasks, lineup.methods.values(), sorted(self.seeds)):
            whole = isinstance(method.options, whole_comparison.Options)
            counted = features[data, lineup.features[method.name]]
            originals = None
            if isinstance(counted, JoinEmbeddings) and tunes_backbone(method):
                originals = StoredOriginals.of(counted.parts[0])
            clean = (whole_comparison.CompareAndScore if whole else FitAndScore)(
                name=f"{data.name}.{method.name}.seed{seed}",
                method=method,
                seed=seed,
                data=data,
                features=counted,
                originals=originals,
                budgets=runs_at[method.name],
                budget_kind=budget_kind,
                shuffled=[0],
                imbalance=self.imbalance if 0 in runs_at[method.name] else [],
                repeats=self.repeats,
                source_rows=self.source_rows,
            )
            evaluations += [clean] if clean.budgets else []
            if method.name in swept and (smallest := _smallest(budgets)) in clean.budgets:
                evaluations.append(self._corrupted(clean, smallest))
        return DomainsSummary(
            name=name,
            evaluations=evaluations,
            margin=self.margin,
            baselines=lineup.baselines,
            tasks=tasks,
            features=list(dict.fromkeys(job.features for job in evaluations)),
            distances=[
                MeasureDistance(name=f"{data.name}.distance", data=data, features=usual)
                for data in tasks
                for usual in [features[data, USUAL]]
            ],
            task_groups=self.task_groups,
            dataset=self.dataset if isinstance(self.dataset, str) else self.dataset.target,
        )

    def _budgets(self, path: str) -> tuple[BudgetKind, list[float]]:
        given = [key for key in ("budgets", "labels", "labels_a_class") if getattr(self, key)]
        given = [key for key in given if key in self.model_fields_set]
        if len(given) > 1:
            raise ParameterError(f"{path}.{given[1]}", f"give either this or {given[0]}")
        if 1 in (self.labels or ()):
            raise ParameterError(f"{path}.labels", "one row is too few; give 0, or at least 2")
        budgets: Sequence[float] = self.labels or self.labels_a_class or self.budgets
        if self.imbalance and 0 not in budgets:
            raise ParameterError(f"{path}.imbalance", "it needs a budget of 0")
        kind: BudgetKind = "labels a class" if self.labels_a_class else "ratio"
        return "labels" if self.labels else kind, sorted(budgets)

    def _budgets_by_method(
        self, lineup: Lineup, budgets: Sequence[float], path: str
    ) -> dict[str, list[float]]:
        found = {name: _runs_at(m.options, budgets) for name, m in lineup.methods.items()}
        for name in self.methods:
            if not found[name] and lineup.methods[name].options.uses_source:
                problem = "it needs labelled target rows, and the only budget is 0"
                raise ParameterError(f"{path}.methods.{name}", problem)
        if budgets[0] == 0 and not any(0 in own for own in found.values()):
            problem = "a budget of 0 needs a method without target labels, such as source-only"
            raise ParameterError(f"{path}.methods", problem)
        return found

    def _features(
        self, tasks: Sequence[ReadDomains], lineup: Lineup, path: str, folder: Path
    ) -> dict[tuple[ReadDomains, str], Features]:
        if WORDS in self.backbones:
            raise ParameterError(f"{path}.backbones.{WORDS}", "that name is taken")
        backbones = {
            name: FetchBackbone.of(name, entry, folder, f"{path}.backbones.{name}")
            for name, entry in self.backbones.items()
        }
        if self.backbone:
            backbones[USUAL] = FetchBackbone.of(
                "embedding", self.backbone, folder, f"{path}.backbone"
            )
        for name, method in lineup.methods.items():
            is_whole = isinstance(method.options, whole_comparison.Options)
            if is_whole and lineup.features[name] in backbones:
                problem = f"it makes its own features, so write {WORDS}+{name.rpartition('+')[2]}"
                raise ParameterError(f"{path}.methods.{name}", problem)
        if tasks[0].needs_backbone and {*lineup.features.values()} - {*backbones}:
            problem = "every method on images needs one, such as facebook/dinov2-small"
            raise ParameterError(f"{path}.backbone", problem)

        @cache
        def parts(origin: Job, kind: str) -> list[EmbedPart]:
            whole = EmbedPart(
                name=f"{origin.name}.{kind or 'embedding'}",
                data=origin,
                files=tasks[0].folders,
                backbone=backbones[kind],
            )
            return embedding_parts(whole, self.parts)

        def job(data: ReadDomains, kind: str) -> Features:
            if kind not in backbones:
                return CountWords(name=data.name, data=data)
            return JoinEmbeddings(
                name=f"{data.name}.{kind or 'embedding'}",
                data=data,
                backbone=backbones[kind],
                parts=parts(data.origin, kind),
            )

        return {
            (data, kind): job(data, kind) for data in tasks for kind in lineup.features.values()
        }

    def _swept(self, path: str, baselines: Mapping[str, str]) -> set[str]:
        methods = {BASELINE, *baselines}
        chosen = set(self.corruption.methods or methods)
        for method in sorted(chosen - methods):
            raise ParameterError(f"{path}.corruption.methods", unknown("method", method, methods))
        chosen |= {
            BASELINE,
            self.reference or BASELINE,
            *(baselines.get(method, BASELINE) for method in chosen),
        }
        return chosen if self.corruption.shares else set()

    def _corrupted(self, clean: FitAndScore, budget: float) -> FitAndScore:
        shares, name = sorted(self.corruption.shares), f"{clean.name}.shuffled"
        return replace(clean, name=name, budgets=[budget], shuffled=shares, imbalance=[])


def _runs_at(options: MethodOptions, budgets: Sequence[float]) -> list[float]:
    """Adaptation ignores labels, so where there is a budget of 0 it is not run again with them."""
    if options.uses_target_labels:
        return [budget for budget in budgets if budget]
    return [0] if options.transductive and 0 in budgets else list(budgets)


def _smallest(budgets: Sequence[float]) -> float:
    """With some labels if possible, since harm is measured against `target-only`."""
    return next((budget for budget in budgets if budget), 0)
