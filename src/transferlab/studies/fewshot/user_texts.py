"""The job that reads a user's own table of texts and their classes."""

from collections.abc import Sequence

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.files import Local
from transferlab.datasets.labelled_set import sample_of_each_class
from transferlab.datasets.reading import ROW_NAMES_FILE
from transferlab.datasets.text_set import TextSet
from transferlab.errors import TransferlabError
from transferlab.jobs import Context
from transferlab.progress import logger
from transferlab.storage import write_json
from transferlab.studies.fewshot.prepare import ReadExamples


class ReadTexts(ReadExamples):
    file: Local
    label: str | None
    ignore: Sequence[str]
    encoding: str | None

    def run(self, context: Context) -> Dataset:
        found, places, count = self._labelled_texts(context)
        # A copy could be both in the support set and a query.
        first = {content: row for row, content in reversed(list(enumerate(found.contents())))}
        first.pop(b"", None)
        if left_out := count - len(first):
            logger.info(
                "%s: %d rows lack a label or a text, or repeat a text, and so are not used.",
                self.file.name,
                left_out,
            )
        rows = np.sort(list(first.values()))
        rows = rows[sample_of_each_class(found.labels[rows], self.per_class)]
        write_json(context.output / ROW_NAMES_FILE, [places[row] for row in rows])
        return found.rows(rows).dataset()

    def read(self, context: Context) -> TextSet:
        return TextSet.from_dataset(context.result(self))

    def _labelled_texts(self, context: Context) -> tuple[TextSet, list[str], int]:
        """With each one's place, and the number of rows in the table."""
        from transferlab.datasets.user_files.names import listed
        from transferlab.datasets.user_files.tables import read_tables

        layout, dataset = read_tables(
            context.files[self.file.name],
            label=self.label,
            task="classification",
            ignore=self.ignore,
            encoding=self.encoding,
        )
        texts = [dataset.table.texts[row] for row in dataset.labelled]
        if not any(map(str.strip, texts)):
            raise TransferlabError(
                f"{self.file.name} has no free text in its labelled rows; "
                f"beside the label it has {listed(layout.columns.used)}"
            )
        logger.info("%s: the texts are from %s.", self.file.name, listed(layout.columns.text))
        classes = np.array(dataset.target.class_names)[dataset.labels[dataset.labelled]]
        places = [
            f"{self.file.name}, row {row}" for row in map(dataset.places.short, dataset.labelled)
        ]
        return TextSet.of(texts, classes), places, len(dataset)
