"""The jobs of a `few-shot` study."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from transferlab.errors import ParameterError, unknown
from transferlab.methods.fewshot.options import ClassifierOptions
from transferlab.model.catalog import MethodEntry, packaged_methods, resolve_methods
from transferlab.model.method import Method
from transferlab.studies.base import require_baseline
from transferlab.studies.fewshot.data_plan import DataJobs
from transferlab.studies.fewshot.draw import DrawEpisodes
from transferlab.studies.fewshot.encoder_plan import (
    EncoderJobs,
    EncoderSetting,
    require_few,
    swept_values,
)
from transferlab.studies.fewshot.evaluate import SolveEpisodes
from transferlab.studies.fewshot.prepare import ReadExamples
from transferlab.studies.fewshot.settings import FewShotSettings
from transferlab.studies.fewshot.solver import Pool, Solver
from transferlab.studies.fewshot.summary import FewShotSummary


class FewShotStudy(FewShotSettings):
    def plan(self, name: str, folder: Path) -> FewShotSummary:
        return _Jobs(self, name, folder).summary()


class _Jobs:
    def __init__(self, study: FewShotStudy, name: str, folder: Path) -> None:
        self._study, self._name, self._path = study, name, f"studies.{name}"
        self._data = DataJobs(study, self._path, folder)
        self._encoders = EncoderJobs(study.encoders, self._data, self._path, folder)
        defaults: dict[str, MethodEntry] = dict.fromkeys(packaged_methods("fewshot.classifiers"))
        self._classifiers = resolve_methods(
            defaults | study.classifiers,
            ["fewshot.classifiers"],
            ClassifierOptions,
            f"{self._path}.classifiers",
            folder,
            sweeps=True,
        )

    def summary(self) -> FewShotSummary:
        study = self._study
        require_baseline(study.methods, f"{self._path}.methods")
        evaluations = [job for method in study.methods for job in self._evaluations(method)]
        tasks = list(self._data.tasks.values())
        return FewShotSummary(
            name=self._name,
            evaluations=evaluations,
            margin=study.margin,
            tasks=tasks,
            sets=[drawn.classes.data for drawn in tasks],
            solvers=[solver for job in evaluations for solver in job.solvers],
            validation=self._data.validation,
            pretrain_on=study.pretrain_on.name if study.pretrain_on else None,
        )

    def _evaluations(self, method: str) -> list[SolveEpisodes]:
        first, *others = (self._evaluation(method, seed) for seed in sorted(self._study.seeds))
        if any(solver.network for solver in first.solvers):
            return [first, *others]
        return [first, *(replace(job, same_as=first) for job in others)]

    def _evaluation(self, method: str, seed: int) -> SolveEpisodes:
        path, (encoder, _, name) = f"{self._path}.methods", method.rpartition("+")
        classifier = self._classifier(name, bool(encoder))
        encoders = self._encoders.settings(encoder, seed, path) if encoder else [EncoderSetting({})]
        settings = list(product(encoders, classifier.settings))
        require_few(len(settings), method, path)
        is_swept = classifier.sweep or encoders[0].values
        validation = self._data.validation if is_swept else None
        if is_swept and not validation:
            problem = f"this key is required by the sweep of {method}, as no task may choose"
            raise ParameterError(f"{self._path}.validation", problem)
        names = sorted(set(classifier.options.tasks or self._data.tasks))
        tasks = [self._data.tasks[task] for task in names]
        return SolveEpisodes(
            name=f"{method}.seed{seed}",
            method=replace(classifier, name=method, sweep=()),
            seed=seed,
            tasks=tasks,
            data={drawn.name: drawn.classes.data for drawn in tasks},
            solvers=[self._solver(*setting, tasks, validation) for setting in settings],
            validation=validation,
            same_as=None,
        )

    def _solver(
        self,
        encoder: EncoderSetting,
        classifier: Method[ClassifierOptions],
        tasks: Sequence[DrawEpisodes],
        validation: DrawEpisodes | None,
    ) -> Solver:
        if encoder.network:
            trained = encoder.network.encoder.options
            classifier = replace(classifier, options=classifier.options.for_encoder(trained))
        name, options = classifier.name, classifier.options
        if options.trains_encoder and encoder.backbone:
            problem = f"{name} trains its encoder in each episode, so it needs one of our networks"
            raise ParameterError(f"{self._path}.methods", problem)

        def pool(drawn: DrawEpisodes, beside: Sequence[ReadExamples] = ()) -> Pool:
            data = self._data.read(drawn.task, options.image_size, options.as_drawn)
            if not options.uses_encoder:
                return Pool(data, None)
            return Pool(data, self._encoders.vectors(encoder, drawn.classes.data, beside))

        base = None
        if options.base_examples:
            if not self._data.source:
                raise ParameterError(f"{self._path}.pretrain_on", f"this key is required by {name}")
            classes = self._data.training_classes(options.base_examples)
            base = classes, Pool(classes.data, self._encoders.vectors(encoder, classes.data))
        tested = [drawn.classes.data for drawn in self._data.tasks.values()]
        return Solver(
            replace(classifier, values={**encoder.values, **swept_values(classifier)}),
            encoder.network,
            encoder.backbone,
            [pool(drawn, tested) for drawn in tasks],
            pool(validation) if validation else None,
            base,
        )

    def _classifier(self, name: str, with_encoder: bool) -> Method[ClassifierOptions]:
        path = f"{self._path}.methods"
        options = {key: method.options for key, method in self._classifiers.items()}
        fitting = [key for key in options if options[key].uses_encoder == with_encoder]
        if name in options and name not in fitting:
            form = name if with_encoder else f"<encoder>+{name}"
            raise ParameterError(path, f"the classifier {name} is written {form!r}")
        if name not in fitting:
            raise ParameterError(
                path, unknown("classifier" if with_encoder else "method", name, fitting)
            )
        if self._data.are_texts and not (with_encoder or options[name].embeds_texts):
            raise ParameterError(path, f"{name} takes images, and this study has texts")
        for task in options[name].tasks or ():
            if task not in self._study.tasks:
                path = f"{self._path}.classifiers.{name}.tasks"
                raise ParameterError(path, unknown("task", task, self._study.tasks))
        return self._classifiers[name]
