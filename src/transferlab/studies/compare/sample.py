"""With no target: the job that picks the source rows on which methods are scored."""

from transferlab.comparison.folds import Folding
from transferlab.comparison.unlabelled.adapting import source_sample
from transferlab.jobs import Context, Job
from transferlab.studies.compare.embed import PickRows, stored_rows
from transferlab.studies.compare.example_files import stored_examples, write_examples, write_places


class SampleSource(Job):
    stage = "data"

    data: Job
    embedded: PickRows | None
    folding: Folding

    def run(self, context: Context) -> None:
        embedded = stored_rows(context.folders[self.embedded]) if self.embedded else None
        examples = stored_examples(context.folders[self.data])
        sample = source_sample(examples, self.folding, embedded)
        write_examples(context.output, sample)
        write_places(context.output, sample, sample.scored)
