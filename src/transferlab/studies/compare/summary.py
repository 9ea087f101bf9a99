"""The job that summarises a study of a user's own data, and hands on its model."""

import shutil
from dataclasses import asdict, replace

from transferlab.comparison.conclusion import conclude
from transferlab.comparison.curve import Curve
from transferlab.comparison.question import Question
from transferlab.comparison.wording import about_more_labels, about_transfer
from transferlab.datasets.files import Local
from transferlab.evaluation.metrics import METRICS
from transferlab.model.opening import open_model
from transferlab.storage import read_json, write_json
from transferlab.studies.compare.cross_validate import TASK, fold_metric
from transferlab.studies.compare.trials import Trials
from transferlab.studies.jobs import Context, Job
from transferlab.studies.summary import Summary


class ComparisonSummary(Summary):
    trials: Trials
    question: Question
    refit: Job
    curves: Job
    test: Local | None

    def run(self, context: Context) -> None:
        from transferlab.report.section import Section
        from transferlab.studies.compare.details import Details

        (prepared, outcome), saved = self.trials.read(context), context.folders[self.refit]
        examples, model = prepared.examples, open_model(saved)
        test = self.test and context.files[self.test.name]
        findings = conclude(self.question, prepared, outcome, model, test)
        folds = min(self.question.folding.folds, len(set(examples.groups[examples.labelled])))
        results = self.results(context, [TASK], fold_metric(examples.classes), "share of labels")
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
            for c in results.comparisons
            if c.verdict.outcome == "hurts" and not outcome.is_baseline(c.method)
        ]
        section.answers = {
            "helps": about_transfer(findings, metric)[0],
            "winner": f"{findings.recommended} (recommended)",
            "hurts": f"With {', '.join(harmed)}." if harmed else "No harm was shown.",
        }
        Details(prepared, outcome, model, findings.metric).add_to(section, curves)
        section.write()
        write_json(context.output / "verdict.json", asdict(findings))
        shutil.copytree(saved, context.output / "model", ignore=shutil.ignore_patterns("job.json"))
