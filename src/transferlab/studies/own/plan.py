"""The options and the jobs of the two kinds of study on a user's own files."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from transferlab.datasets.files import Local
from transferlab.datasets.user_files.layout import Columns
from transferlab.errors import ParameterError, unknown
from transferlab.methods.fewshot.options import ClassifierOptions
from transferlab.options import MethodOptions, Settings
from transferlab.studies.base import Study, require_baseline
from transferlab.studies.catalog import MethodEntry, resolve_methods
from transferlab.studies.domains.count import CountWords
from transferlab.studies.domains.plan import METHOD_PACKAGES
from transferlab.studies.named import Method
from transferlab.studies.own.untyped import Job, ScoringJob, job
from transferlab.studies.validation import Name

PACKAGE = "transferlab.studies.own"
FEATURES = ("pixels", "backbone", "source")


class Backbone(Settings):
    name: str = Field(description="A Hugging Face name, or the absolute path of a local folder.")
    revision: str | None = Field(None, description="The commit to use. Required unless local.")


class OwnStudy(Study):
    saves_model = True

    target: str = Field(description="The new data, relative to the study folder.")
    sources: list[str] = Field([], description="The old data.")
    backbone: Backbone | None = Field(None, description="A pretrained model that makes features.")
    folds: int = Field(5, ge=2, description="Cross-validation folds of the labelled target rows.")
    repeats: int = Field(2, ge=1, le=100, description="Rounds of cross-validation, for each seed.")
    source_limit: int = Field(
        120_000, ge=100, description="In a fold, source rows × classes is cut to this, at random."
    )

    def _data(self, entry: str, layout: Mapping[str, Any]) -> Job:
        paths = [self.target, *self.sources]
        return job(
            "data",
            "own",
            f"{PACKAGE}.{entry}",
            {"paths": paths, **layout},
            files=tuple(map(Local, paths)),
        )

    def _embedding(self, path: str, entry: str, data: Job, files: tuple[Any, ...] = ()) -> Job:
        if self.backbone is None:
            raise ParameterError(f"{path}.backbone", "a method uses it, so it is required")
        if Path(self.backbone.name).is_absolute():
            files += (Local(self.backbone.name),)
        elif not re.fullmatch("[0-9a-f]{40}", self.backbone.revision or ""):
            raise ParameterError(f"{path}.backbone.revision", "give a commit; a branch could move")
        parameters = {"backbone": self.backbone.model_dump()}
        return job(
            "features",
            "backbone",
            f"{PACKAGE}.{entry}",
            parameters,
            {"data": data},
            files=files,
            neural=True,
        )

    def _summary(
        self,
        name: str,
        folder: Path,
        data: Job,
        methods: Mapping[str, tuple[Method[MethodOptions], str]],
        features: Mapping[str, Any],
        layout: Mapping[str, Any],
    ) -> Job:
        """`methods` pairs each method with the name of the features that it runs on."""
        require_baseline(methods, f"studies.{name}.methods")
        if self.sources:
            methods = _with_source_only(methods, f"studies.{name}.methods", folder)
        protocol = self.model_dump(include={"folds", "repeats", "source_limit"})
        described, scores = [], {}
        for title, (method, used) in methods.items():
            described.append(_describe(method, title, used))
            for seed in self.seeds:
                scoring = job(
                    method.options.stage,
                    f"{title}.seed{seed}",
                    f"{PACKAGE}.evaluate",
                    {"method": described[-1], "seed": seed, **protocol},
                    {"data": data, f"features/{used}": features[used]},
                    _modules(method),
                )
                scores[f"scores/{scoring.name}"] = ScoringJob(
                    **vars(scoring), method=method, seed=seed
                )
        shared = {
            "data": data,
            **scores,
            **{f"features/{key}": made for key, made in features.items()},
        }
        modules = tuple(module for method, _ in methods.values() for module in _modules(method))
        parameters = {"described": described, "seeds": sorted(self.seeds), **protocol}
        parameters |= {"layout": layout, "backbone": self.backbone and self.backbone.model_dump()}
        final = {
            step: job("fit", step, f"{PACKAGE}.{step}", parameters, shared, modules)
            for step in ("refit", "curve")
        }
        parameters = parameters | {"study": name, "methods": list(methods), "margin": self.margin}
        return job("summarise", name, f"{PACKAGE}.summary", parameters, shared | final)


class OwnTableStudy(OwnStudy):
    label: str = Field(description="The column to predict.")
    task: Literal["classification", "regression"] = Field(description="What the label is.")
    group: str | None = Field(None, description="Rows that agree in this column stay together.")
    columns: Columns = Field(description="The columns to learn from.")
    methods: dict[Name, MethodEntry] = Field(description="As in a `domains` study.")

    def plan(self, name: str, folder: Path) -> Job:
        path = f"studies.{name}"
        if not (used := self.columns.used):
            raise ParameterError(f"{path}.columns", "at least one column is needed")
        if self.label.casefold() in map(str.casefold, used):
            raise ParameterError(f"{path}.columns", f"{self.label!r} is the label")
        methods = resolve_methods(
            self.methods, METHOD_PACKAGES, MethodOptions, f"{path}.methods", folder
        )
        layout = self.model_dump(include={"label", "task", "group", "columns"})
        data = self._data("read_tables", layout)
        features: Any = CountWords(name="table", data=data)
        if self.backbone:
            features = self._embedding(path, "embed_texts", data)
        paired = {title: (method, "table") for title, method in methods.items()}
        return self._summary(name, folder, data, paired, {"table": features}, layout)


class OwnImagesStudy(OwnStudy):
    pretraining_steps: int = Field(
        300, ge=1, description="Steps of the `source` encoder's training."
    )
    methods: dict[str, MethodEntry] = Field(
        description="Each is named, or has `use`, `<features>+<method>`: `pixels`, `backbone` or "
        "`source`, with a few-shot classifier or a method of a `domains` study."
    )

    def plan(self, name: str, folder: Path) -> Job:
        path, data = f"studies.{name}", self._data("read_images", {})
        methods, features = {}, dict[str, Job]()
        for title, entry in self.methods.items():
            settings = dict(entry or {})
            used, _, method = str(settings.get("use", title)).partition("+")
            if not re.fullmatch(r"\w[\w+-]{0,80}", title, re.ASCII):
                raise ParameterError(
                    f"{path}.methods.{title}", "a name holds letters, digits, '+' and '-'"
                )
            if used not in FEATURES or (used == "source" and not self.sources):
                choices = FEATURES if self.sources else FEATURES[:2]
                raise ParameterError(f"{path}.methods.{title}", unknown("features", used, choices))
            packages = ["fewshot.classifiers", *METHOD_PACKAGES]
            found = resolve_methods(
                {title: settings | {"use": method}},
                packages,
                MethodOptions,
                f"{path}.methods",
                folder,
            )
            methods[title] = _on_stored_features(found[title], f"{path}.methods.{title}"), used
            features[used] = features.get(used) or self._features(path, used, data)
        return self._summary(name, folder, data, methods, features, {"task": "classification"})

    def _features(self, path: str, kind: str, data: Job) -> Job:
        if kind == "backbone":
            return self._embedding(path, "embed_images", data, tuple(data.files))
        if kind == "pixels":
            return job("features", kind, f"{PACKAGE}.embed_pixels", inputs={"data": data})
        parameters = {"steps": self.pretraining_steps, "seed": 0}
        return job("pretrain", kind, f"{PACKAGE}.pretrain", parameters, {"data": data}, neural=True)


def _with_source_only(
    methods: Mapping[str, tuple[Method[MethodOptions], str]], path: str, folder: Path
) -> Mapping[str, tuple[Method[MethodOptions], str]]:
    """No method may be recommended for its source rows unless those alone beat chance."""
    takers = [(method, used) for method, used in methods.values() if method.takes_source_rows]
    if not takers or any(method.module.endswith(".source_only") for method, _ in takers):
        return methods
    (probe,) = resolve_methods(
        {"source-only": {}}, METHOD_PACKAGES, MethodOptions, path, folder
    ).values()
    return {**methods, probe.name: (probe, takers[0][1])}


def _describe(method: Method[MethodOptions], title: str, features: str) -> dict[str, Any]:
    return {
        "module": method.module,
        "options": method.options.model_dump(mode="json"),
        "name": title,
        "features": features,
        "uses_source": method.takes_source_rows or features == "source",
        # It is given only rows that really have no label, never the rows that it is tested on.
        "transductive": False,
    }


def _on_stored_features(method: Method[MethodOptions], path: str) -> Method[MethodOptions]:
    options = method.options
    if not isinstance(options, ClassifierOptions):
        return method
    if options.transductive or not options.uses_encoder or method.module.endswith("_encoder"):
        raise ParameterError(path, "only an inductive classifier of embeddings can be used here")
    return method


def _modules(method: Method[MethodOptions]) -> tuple[str, ...]:
    adapted = isinstance(method.options, ClassifierOptions)
    return method.modules + ("transferlab.methods.fewshot.adapter",) * adapted
