"""The job that parses one task of a data set."""

from transferlab.errors import TransferlabError
from transferlab.storage import write_arrays, write_json
from transferlab.studies.jobs import Context, Job
from transferlab.studies.named import Dataset


class ReadDomains(Job):
    """Its name is the task's."""

    stage = "data"

    dataset: Dataset

    def run(self, context: Context) -> None:
        dataset, task = self.dataset.code, self.name
        pair = dataset.load(context.files, task)
        if pair.is_target.all() or not pair.is_target.any():
            raise TransferlabError(
                f"{', '.join(context.files)} holds only one domain of task {task}"
            )
        pair.table.write(context.output)
        write_arrays(
            context.output / "rows.npz",
            labels=pair.labels.astype(float if dataset.NUMERIC_LABEL else int),
            is_target=pair.is_target,
            groups=pair.table.groups(),
        )
        write_json(context.output / "row_names.json", pair.row_names)
