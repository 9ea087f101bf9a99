"""`transferlab.compare`: the command's comparison, in the caller's process and with no files."""

import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
from threadpoolctl import threadpool_limits

from transferlab.comparison.conclusion import conclude
from transferlab.comparison.outcome import weigh
from transferlab.comparison.prepared import PreparedData, embed_texts
from transferlab.comparison.refit import refit
from transferlab.comparison.result import Result
from transferlab.datasets.user_files.layout import Task
from transferlab.datasets.user_files.names import column_name, column_names, name_key
from transferlab.errors import TransferlabError, unknown
from transferlab.features.kinds import FEATURES, Vectors
from transferlab.features.pixels import pixel_vectors
from transferlab.features.pretrained import Pretrained
from transferlab.model.inputs import SourceEncoder
from transferlab.model.model import ClassType, Model
from transferlab.progress import shown
from transferlab.studies.compare.propose import Proposal, Request, propose
from transferlab.studies.compare.settings import Comparison, ImageComparison, TableComparison
from transferlab.studies.plug_ins import importable
from transferlab.studies.validation import validate


def compare(
    target: Any,
    source: Any = None,
    *,
    label: str | int | None = None,
    task: Task | None = None,
    group: str | int | None = None,
    ignore: str | int | Iterable[str | int] | None = None,
    metric: str | None = None,
    test: Any = None,
    backbone: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
    methods: Mapping[str, Mapping[str, object] | None] | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Result:
    """Say whether `source` helps to predict `label` in `target`, and fit the best model.

    `target`, `source` and `test` are data frames, or the paths of tables or image folders;
    `source` may be a list of them. `methods` replaces the default ones, written as in params.yaml.
    The other arguments are the options of `transferlab compare`, which gives the same answer.
    """
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**31:
        raise TransferlabError(f"seed must be a whole number from 0 to 2**31 - 1, not {seed!r}")
    is_list = isinstance(source, list | tuple) and not any(isinstance(s, dict) for s in source)
    sources = [] if source is None else source if is_list else [source]
    if task not in (None, *get_args(Task)):
        raise TransferlabError(unknown("task", task, get_args(Task)))
    request = Request(
        target=_as_given(target),
        sources=list(map(_as_given, sources)),
        test=_as_given(test),
        label=None if label is None else column_name(label),
        task=task,
        group=None if group is None else column_name(group),
        ignore=column_names(ignore),
        metric=metric,
        backbone=None if backbone is None else os.fspath(backbone),
        encoding=encoding,
        seed=int(seed),
    )
    # Plug-ins in the working directory's `methods/` can be named, as in a study folder.
    with shown(progress), importable(Path.cwd()) if methods else nullcontext():
        proposal = propose(request)
        settings = proposal.settings | {"target": "", "sources": [""] * len(sources)}
        if methods is not None:
            settings["methods"] = {name: dict(entry or {}) for name, entry in methods.items()}
        study = validate(ImageComparison if proposal.pictures else TableComparison, settings, "")
        return _run(study, proposal, request)


def _as_given(given: Any) -> Any:
    return Path(given).expanduser() if isinstance(given, str | os.PathLike) else given


def _run(study: Comparison, proposal: Proposal, request: Request) -> Result:
    """The steps that a study folder runs as jobs."""
    candidates = [entry.candidate for entry in study.lineup("compare", Path.cwd())]
    examples, question = proposal.examples, study.question
    kinds, encoder = {FEATURES[candidate.features].vectors for candidate in candidates}, None
    if proposal.pictures and isinstance(study, ImageComparison) and "source" in kinds:
        encoder = proposal.pictures.pretrain(study.pretraining_steps)
    vectors = {kind: _vectors(kind, study, proposal, encoder) for kind in kinds if kind}
    prepared = PreparedData.of(proposal.table, examples, candidates, vectors)
    # One thread, as in a job, so that the last digits are the same.
    with threadpool_limits(1):
        trials = prepared.cross_validate(candidates, question.folding, study.seeds[0])
        outcome = weigh(candidates, trials, examples, study.expected_weights)
        white = proposal.pictures.whites[0] if proposal.pictures else 0.0
        model = refit(question, prepared, outcome, encoder, white)
        model = replace(model, class_type=_class_type(request.target, study, model))
        findings = conclude(question, prepared, outcome, model, request.test)
    return Result.of(findings, outcome, examples, model, request.target)


def _vectors(
    kind: Vectors, study: Comparison, proposal: Proposal, encoder: SourceEncoder | None
) -> np.ndarray:
    pictures = proposal.pictures
    if pictures and kind != "backbone":
        return (encoder.embed if kind == "source" and encoder else pixel_vectors)(
            pictures.thumbnails
        )
    assert study.backbone
    backbone = Pretrained.of(study.backbone)
    if pictures:
        return pictures.embed(backbone)
    assert isinstance(study, TableComparison)
    return embed_texts(proposal.table, proposal.examples, backbone, study.embedded_characters)


def _class_type(target: Any, study: Comparison, model: Model) -> ClassType:
    """So that predictions can be set beside the caller's own column of labels."""
    if not (study.layout and model.class_names) or isinstance(target, Path):
        return "text"
    import pandas as pd

    frame = pd.DataFrame(target)
    column = next(name for name in frame if name_key(str(name)) == name_key(study.layout.label))
    kind = pd.api.types.infer_dtype(frame[column].dropna().tolist())
    are_whole = all(name.removeprefix("-").isdecimal() for name in model.class_names)
    if kind in ("integer", "floating") and are_whole:
        return "integer"
    return "boolean" if kind == "boolean" else "text"
