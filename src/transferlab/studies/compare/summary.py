"""The job that summarises a study of a user's own data, and hands on its model."""

import shutil
from dataclasses import asdict, replace

from transferlab.comparison.conclusion import conclude
from transferlab.comparison.curve import Curve
from transferlab.comparison.question import Question
from transferlab.comparison.unlabelled.new_rows import NewRows
from transferlab.comparison.wording import about_more_labels
from transferlab.datasets.files import Local
from transferlab.evaluation.metrics import METRICS
from transferlab.jobs import Context, Job
from transferlab.model.opening import open_model
from transferlab.storage import read_json, write_json
from transferlab.studies.compare.cross_validate import fold_case
from transferlab.studies.compare.trials import Trials
from transferlab.studies.summary import Summary


class ComparisonSummary(Summary):
    trials: Trials
    question: Question
    refit: Job
    curves: Job
    test: Local | None

    def run(self, context: Context) -> None:
        from transferlab.report.section import Section
        from transferlab.studies.compare.details import Details, backbone_tables
        from transferlab.studies.compare.headlines import with_labels
        from transferlab.studies.compare.unlabelled_details import add_new_rows

        (prepared, outcome), saved = self.trials.read(context), context.folders[self.refit]
        examples, model = prepared.examples, open_model(saved)
        test = self.test and context.files[self.test.name]
        new = NewRows.of(prepared, model)
        findings = conclude(self.question, prepared, outcome, model, new, test)
        folds = min(self.question.folding.folds, len(set(examples.groups[examples.labelled])))
        task, fold_metric = fold_case(examples)
        results = self.results(context, [task], fold_metric, "share of labels")
        results = replace(results, test_to_train=1 / (folds - 1))
        rounds = len(outcome.recommended.held_out)
        protocol = [
            *findings.data,
            f"Every method is scored on the same {folds} folds of the labelled target rows, dealt "
            f"{'once' if rounds == 1 else f'{rounds} times'}.",
            *findings.notices,
        ]
        section = Section(context.output, self.name, results, protocol)
        stored = read_json(context.folders[self.curves] / "curves.json")
        curves, metric = [Curve(**found) for found in stored], METRICS[findings.metric]
        section.findings = []
        section.lead = [*findings.summary, *about_more_labels(curves[-1], metric)]
        harmed = [
            c.method
            for c in results.transfers
            if c.verdict.outcome == "hurts"
            and not outcome.is_baseline(c.method)
            and (c.method in self.baselines or outcome.candidates[c.method].features != "source")
        ]
        section.headlines = [with_labels(findings, harmed)]
        Details(prepared, outcome, model, findings.metric).add_to(section, curves)
        section.tables[1:1] = backbone_tables(findings.backbones, metric)
        if new:
            add_new_rows(section, context.output, prepared, new, model)
        section.write()
        write_json(context.output / "verdict.json", asdict(findings))
        shutil.copytree(saved, context.output / "model", ignore=shutil.ignore_patterns("job.json"))
