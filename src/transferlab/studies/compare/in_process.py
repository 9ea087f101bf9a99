"""The steps that a study folder runs as jobs, in order, in one process and with no files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from transferlab.comparison.candidate import Candidate
from transferlab.comparison.conclusion import conclude
from transferlab.comparison.embedded import embedded_rows, picked, scattered
from transferlab.comparison.outcome import weigh
from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.ranking import rank_backbones
from transferlab.comparison.refit import refit
from transferlab.comparison.request import Proposal, Request
from transferlab.comparison.result import Result
from transferlab.comparison.scorer import Scorer
from transferlab.comparison.tabulating import method_columns, row_columns, source_columns
from transferlab.comparison.unlabelled.adapting import SourceScores, adapt, source_sample
from transferlab.comparison.unlabelled.findings import conclude_without_labels
from transferlab.comparison.unlabelled.new_rows import NewRows
from transferlab.datasets.user_files.examples import Examples
from transferlab.datasets.user_files.names import name_key
from transferlab.features.kinds import FEATURES, Vectors
from transferlab.features.pixels import by_thumbnails, pixel_vectors
from transferlab.features.pretrained import Pretrained
from transferlab.features.raw_inputs import RawInputs
from transferlab.model.inputs import SourceEncoder
from transferlab.model.model import ClassType, Model
from transferlab.studies.compare.settings import Comparison, ImageComparison


def run_in_process(study: Comparison, proposal: Proposal, request: Request) -> Result:
    return (_compare if study.target else _adapt)(study, proposal, request)


def _compare(study: Comparison, proposal: Proposal, request: Request) -> Result:
    candidates = [entry.candidate for entry in study.lineup("compare", Path.cwd())]
    prepared, examples, encoder = _prepare(study, proposal, candidates)
    question = study.question
    # One thread, as in a job, so that the last digits are the same.
    with threadpool_limits(1):
        trials = prepared.cross_validate(candidates, question.folding, study.seeds[0])
        outcome = weigh(candidates, trials, examples, study.expected_weights)
        model = refit(question, prepared, outcome, encoder, proposal.white)
        model = replace(model, class_type=_class_type(request.target, study, model))
        new = NewRows.of(prepared, model)
        findings = conclude(question, prepared, outcome, model, new, request.test)
    scorer = Scorer.of(examples, findings.metric)
    index = _index(request.target, examples, examples.labelled)
    held_out = pd.DataFrame(row_columns(outcome, scorer, examples, model.classes_), index)
    frames = _frames(new, request.unlabelled, examples) if new else (None, None)
    return Result(findings, pd.DataFrame(method_columns(outcome, scorer)), held_out, model, *frames)


def _adapt(study: Comparison, proposal: Proposal, request: Request) -> Result:
    lineup, question = study.lineup_without_target("compare", Path.cwd()), study.question
    pairs = [(method.candidate, plain.candidate) for method, plain in lineup]
    plain = list({candidate.name: candidate for _, candidate in pairs}.values())
    prepared, sample, _ = _prepare(study, proposal, plain)
    with threadpool_limits(1):
        trials = prepared.cross_validate(plain, question.folding, study.seeds[0], sample)
        scores = SourceScores.of(pairs, trials, Scorer.of(sample, study.metric))
        model, adaptation = adapt(question, prepared, scores, proposal.white)
        model = replace(model, class_type=_class_type(request.sources[0], study, model))
        new = NewRows.of(prepared, model, adaptation.unadapted_answers)
        assert new
        findings = conclude_without_labels(
            question, prepared, scores, model, adaptation, new, request.test
        )
    methods = pd.DataFrame(source_columns(scores, model.method))
    predictions, label_first = _frames(new, request.unlabelled, prepared.examples)
    return Result(findings, methods, predictions, model, predictions, label_first)


def _prepare(
    study: Comparison, proposal: Proposal, candidates: Sequence[Candidate]
) -> tuple[PreparedData, Examples, SourceEncoder | None]:
    """Also the examples to cross-validate on, and what was pretrained on the source's images."""
    table, examples, pictures, question = (
        proposal.table,
        proposal.examples,
        proposal.pictures,
        study.question,
    )
    kinds = {FEATURES[candidate.features] for candidate in candidates}
    items, rows = pictures.images if pictures else table.texts, None
    embeddings: list[np.ndarray] = []
    originals: list[RawInputs] = []
    if any(kind.is_pretrained for kind in kinds):
        rows = embedded_rows(items, examples, study.characters)
        originals = [RawInputs.of(items, Pretrained.of(one)) for one in question.backbones]
        found = (one.backbone.embed(picked(items, rows)) for one in originals)
        embeddings = [scattered(vectors, rows, len(table)) for vectors in found]
    scored = examples if study.target else source_sample(examples, question.folding, rows)
    ranking, encoder = None, None
    if len(embeddings) > 1:
        with threadpool_limits(1):
            ranking = rank_backbones(
                embeddings, table, scored, question.folding, study.seeds, study.metric
            )
    vectors: dict[Vectors, np.ndarray] = {}
    for kind in {kind.vectors for kind in kinds if kind.vectors}:
        if pictures and kind == "pixels":
            vectors[kind] = by_thumbnails(pictures.images, pixel_vectors)
        elif pictures and kind == "source" and isinstance(study, ImageComparison):
            encoder = pictures.pretrain(study.pretraining_steps)
            vectors[kind] = by_thumbnails(pictures.images, encoder.embed)
        else:
            vectors[kind] = embeddings[ranking.chosen if ranking else 0]
    prepared = PreparedData.of(table, examples, candidates, vectors, ranking, originals)
    return prepared, scored, encoder


def _frames(new: NewRows, given: Any, examples: Examples) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The predictions for all the unlabelled rows, and for those to label first."""
    every = new.predictions.reset_index(drop=True)
    if isinstance(given, pd.DataFrame):
        every = every.drop(columns="row").set_index(_index(given, examples, examples.new))
    return every, every.iloc[new.label_first - examples.new[0]]


def _index(given: Any, examples: Examples, rows: np.ndarray) -> Any:
    """A data frame's first row is row 2, below the header."""
    return given.index[examples.row_numbers[rows] - 2] if isinstance(given, pd.DataFrame) else rows


def _class_type(labelled: Any, study: Comparison, model: Model) -> ClassType:
    """So that predictions can be set beside the caller's own column of labels."""
    if not (study.layout and model.class_names) or isinstance(labelled, Path):
        return "text"
    frame = pd.DataFrame(labelled)
    column = next(name for name in frame if name_key(str(name)) == name_key(study.layout.label))
    kind = pd.api.types.infer_dtype(frame[column].dropna().tolist())
    are_whole = all(name.removeprefix("-").isdecimal() for name in model.class_names)
    if kind in ("integer", "floating") and are_whole:
        return "integer"
    return "boolean" if kind == "boolean" else "text"
