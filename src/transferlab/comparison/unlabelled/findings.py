"""What `compare` has to say when no target row has a label. It has no score there, and no gain."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from transferlab.comparison import wording
from transferlab.comparison.backbone_findings import about_ranking
from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.question import Question
from transferlab.comparison.testing import score_test
from transferlab.comparison.unlabelled import sentences
from transferlab.comparison.unlabelled.adapting import Adaptation, SourceScores
from transferlab.comparison.unlabelled.new_rows import NewRows
from transferlab.comparison.unlabelled.shift import ClassShare, DomainShift, describe_shift
from transferlab.comparison.verdict import VERDICT_FORMAT, BackboneFindings, TestScore, around
from transferlab.evaluation.metrics import MetricName
from transferlab.model.model import Model

# A number counts as changed if it moves by this share of the spread of the source's labels.
LEAST_MOVE = 0.1


@dataclass(frozen=True, kw_only=True)
class UnlabelledFindings:
    """verdict.json. The keys that it shares with `Findings` mean the same."""

    format: int = VERDICT_FORMAT
    verdict: Literal["unknown"] = "unknown"
    recommended: str
    score: None = None
    gain: None = None
    task: str
    metric: MetricName
    source_score: float
    """Cross-validated on the source, before adapting. It is no estimate for the new data."""
    source_score_interval: list[float]
    labelled_rows: int = 0
    source_rows: int
    unlabelled_rows: int
    changed_predictions: int
    shift: DomainShift
    label_first: list[int | str]
    backbones: BackboneFindings | None
    test: TestScore | None = None
    notices: list[str]
    data: list[str]
    summary: list[str] = field(default_factory=list)


def conclude_without_labels(
    question: Question,
    prepared: PreparedData,
    scores: SourceScores,
    model: Model,
    adaptation: Adaptation,
    new: NewRows,
    test: Any = None,
) -> UnlabelledFindings:
    examples, scorer = prepared.examples, scores.scorer
    plain = scores.before_adapting(model.method)
    held_out = scores.answers[plain.name]
    score, draws = scorer.score(held_out), scorer.draws(scorer.rounds(held_out), scorer.groups)
    if examples.classes:
        decided = model.decide(new.answers)
        changed = decided != adaptation.unadapted
    else:
        decided = np.empty(0)
        changed = abs(new.answers[:, 0] - adaptation.unadapted) > LEAST_MOVE * scorer.labels.std()
    source_labels = examples.labels[examples.source]
    shares = [
        ClassShare(name, float(np.mean(source_labels == n)), share, float(np.mean(decided == n)))
        for n, (name, share) in enumerate(
            zip(examples.class_names, adaptation.class_shares.tolist(), strict=True)
        )
    ]
    dates = question.layout.columns.dates if question.layout else ()
    backbones, ranked = about_ranking(
        prepared.ranking, question.backbones, scorer.metric, "the source"
    )
    findings = UnlabelledFindings(
        recommended=model.method,
        task="classification" if examples.classes else "regression",
        metric=scorer.name,
        source_score=score,
        source_score_interval=around(score, draws, scorer),
        source_rows=len(examples.source),
        unlabelled_rows=examples.new_count,
        changed_predictions=int(changed.sum()),
        shift=describe_shift(prepared, new.space, dates, shares),
        label_first=new.places_to_label,
        backbones=backbones,
        notices=[*examples.notices, *adaptation.notices, *wording.about_fetching(question)],
        data=wording.about_data(prepared, question, len(scorer.labels)),
    )
    if test is not None:
        tested, remarks = score_test(test, question.layout, model, scorer, prepared)
        findings = replace(findings, test=tested, notices=findings.notices + remarks)
    summary = sentences.about_model(findings, scores, examples)
    summary += sentences.about_shift(findings.shift, examples.unit) + ranked
    return replace(findings, summary=summary)
