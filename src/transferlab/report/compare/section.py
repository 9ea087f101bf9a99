"""The report of a study of a user's own files, with its verdict and its model."""

from dataclasses import asdict, replace

from transferlab.comparison.findings import Findings
from transferlab.comparison.outcome import Outcome
from transferlab.comparison.shift import UnlabelledFindings
from transferlab.evaluation.forward import Forward
from transferlab.jobs import Context
from transferlab.report.compare import figures, headlines, tables
from transferlab.report.compare.conclusion import Conclusion, conclude
from transferlab.report.compare.sentences import Phrasing, about_more_labels
from transferlab.report.predictions import PREDICTIONS, write_predictions
from transferlab.report.results import Results
from transferlab.report.section import Section
from transferlab.storage import write_json
from transferlab.studies.compare import AdaptationSummary, BlendSummary


def write_section(summary: BlendSummary | AdaptationSummary, context: Context) -> None:
    found = conclude(summary, context, summary.test and context.files[summary.test.name])
    dataset, job, findings = found.prepared.dataset, summary.evaluations[0], found.findings
    results = Results.of(summary, context, [job.task], job.column(dataset), "share of labels")
    protocol = [*findings.data, _protocol(summary, found), *findings.notices]
    section = Section(context.output, summary.name, results, protocol)
    section.title = "Your data" if summary.name == "own" else ""  # as `compare` calls its study
    section.findings, section.lead = [], list(findings.summary)
    if isinstance(summary, BlendSummary):
        _add_blend(section, summary, context, found, results)
    elif isinstance(findings, UnlabelledFindings):
        section.shows_pairs = False  # a gain on the source would pass for one on the new data
        section.headlines = [headlines.without_labels(findings)]
        section.tables = [
            *tables.shift_tables(dataset, findings.shift),
            tables.source_methods_table(found),
            *tables.backbone_tables(findings.backbones, found.scorer.metric),
        ]
    if found.new:
        section.tables.insert(0, tables.label_first_table(dataset, found.new))
        (path := context.output / PREDICTIONS).parent.mkdir(exist_ok=True)
        with path.open("w", encoding="utf-8", newline="") as stream:
            write_predictions(found.new.frame, stream, bool(found.model.class_names))
    section.write()
    write_json(context.output / "verdict.json", asdict(findings))
    found.model.save(context.output / "model")


def _protocol(summary: BlendSummary | AdaptationSummary, found: Conclusion) -> str:
    if isinstance(summary, AdaptationSummary):
        return (
            "The source's own folds choose the features and the learner. The model is "
            f"transductive: it has seen the unlabelled {found.prepared.dataset.unit}."
        )
    if isinstance(summary.splitter, Forward):
        return (
            "Validation goes forward in time: every method is fitted on the rows before each of "
            "several origins, and scored on those that follow. Where the labels span little time "
            "and the source is their past, further origins lie in the source."
        )
    folds, rounds = (
        min(summary.splitter.folds, len(set(found.scorer.tested.units))),
        found.scorer.tested.rounds[-1] + 1,
    )
    return (
        f"Every method is scored on the same {folds} folds of the labelled target rows, drawn "
        f"{'once' if rounds == 1 else f'{rounds} times'}."
    )


def _add_blend(
    section: Section, summary: BlendSummary, context: Context, found: Conclusion, results: Results
) -> None:
    findings = found.findings
    assert isinstance(findings, Findings)
    outcome, curves = context.result(summary.outcome), context.result(summary.curves)
    scorer, dataset, held_out = found.scorer, found.prepared.dataset, outcome.recommended.held_out
    section.lead += about_more_labels(curves[-1], scorer.metric)
    section.headlines = [
        headlines.with_labels(findings, Phrasing.of(dataset, scorer), _harmed(results, outcome))
    ]
    own = [
        tables.methods_table(found),
        *tables.backbone_tables(findings.backbones, scorer.metric),
        tables.columns_table(found),
    ]
    caption = "What the recommended model predicts for held-out rows."
    if names := found.model.class_names:
        ours, baseline = (
            tables.confusion(scorer, p) for p in (held_out, outcome.baseline.held_out)
        )
        own.append(tables.classes_table(names, ours, baseline))
        section.add_figure("confusion", figures.confusion_figure(names, ours), caption)
    else:
        figure = figures.scatter_figure(scorer.labels[scorer.first], held_out[scorer.first, 0])
        section.add_figure("predictions", figure, caption)
    caption = "The score with fewer labels, to show what more might add."
    section.add_figure("learning-curve", figures.curve_figure(curves, scorer.metric.title), caption)
    own.append(tables.mistakes_table(found, held_out))
    if len(dataset.source):
        own += [tables.differences_table(dataset), tables.disagreements_table(found)]
    by_fold = [replace(table, folded=True) for table in section.tables]
    section.tables = [table for table in own if table.rows or table.folded] + by_fold


def _harmed(results: Results, outcome: Outcome) -> list[str]:
    """The source's small network is not blamed for trailing a large backbone."""
    return [
        one.method
        for one in results.transfers
        if one.verdict.outcome == "hurts" and one.method not in outcome.baselines
        if [outcome.methods[n].features for n in (one.method, one.baseline)]
        != ["source", "backbone"]
    ]
