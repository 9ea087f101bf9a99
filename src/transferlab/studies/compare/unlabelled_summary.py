"""The job that summarises a study with no target, and hands on its model."""

import shutil
from dataclasses import asdict

from transferlab.comparison.question import Question
from transferlab.comparison.unlabelled.findings import conclude_without_labels
from transferlab.comparison.unlabelled.new_rows import NewRows
from transferlab.datasets.files import Local
from transferlab.jobs import Context, Job
from transferlab.model.opening import open_model
from transferlab.storage import write_json
from transferlab.studies.compare.adapt import stored_adaptation
from transferlab.studies.compare.cross_validate import fold_case
from transferlab.studies.compare.trials import SourceTrials
from transferlab.studies.summary import Summary


class UnlabelledSummary(Summary):
    trials: SourceTrials
    question: Question
    adapt: Job
    test: Local | None

    def run(self, context: Context) -> None:
        from transferlab.report.section import Section
        from transferlab.studies.compare import unlabelled_details as details
        from transferlab.studies.compare.details import backbone_tables
        from transferlab.studies.compare.headlines import without_labels

        (prepared, scores), adapted = self.trials.read(context), context.folders[self.adapt]
        model, adaptation = open_model(adapted / "model"), stored_adaptation(adapted)
        new = NewRows.of(prepared, model, adaptation.unadapted_answers)
        test = self.test and context.files[self.test.name]
        assert new
        found = conclude_without_labels(
            self.question, prepared, scores, model, adaptation, new, test
        )
        task, metric = fold_case(prepared.examples)
        results = self.results(context, [task], metric, "share of labels")
        protocol = [
            *found.data,
            "The source's own folds choose the features and the learner. The model is "
            f"transductive: it has seen the unlabelled {prepared.examples.unit}.",
            *found.notices,
        ]
        section = Section(context.output, self.name, results, protocol)
        section.findings, section.lead = [], found.summary
        section.shows_pairs = False  # a gain on the source would pass for one on the new data
        section.headlines = [without_labels(found)]
        section.tables = [
            *details.shift_tables(prepared, found.shift),
            details.methods_table(scores, model.method),
            *backbone_tables(found.backbones, scores.scorer.metric),
        ]
        details.add_new_rows(section, context.output, prepared, new, model)
        section.write()
        write_json(context.output / "verdict.json", asdict(found))
        shutil.copytree(adapted / "model", context.output / "model")
