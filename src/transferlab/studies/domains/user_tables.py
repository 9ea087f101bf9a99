"""The jobs that read a user's own tables or image folders as a task."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from transferlab.datasets.domain_pair import DomainPair
from transferlab.datasets.files import Local
from transferlab.datasets.table import Table
from transferlab.datasets.user_files.layout import Columns, Layout, Task
from transferlab.errors import TransferlabError
from transferlab.jobs import Context
from transferlab.progress import logger
from transferlab.settings import Settings
from transferlab.studies.domains.prepare import ReadDomains


class UserTables(Settings):
    target: str = Field(description="The new data: a table or an image folder in the study folder.")
    sources: list[str] = Field(min_length=1, description="The old data.")
    label: str | None = Field(None, description="The column to predict, if its name does not tell.")
    task: Task | None = Field(None, description="By default, told from the labels.")
    group: str | None = Field(
        None, description="A column. Labels come from half of its values, and the rest are tested."
    )
    ignore: list[str] = Field([], description="Columns not to use.")
    encoding: str | None = Field(None, description="Of the text files; detected if not given.")
    columns: Columns | None = Field(None, description="By default, told from their values.")


class ReadUserTables(ReadDomains):
    tables: UserTables
    files: Sequence[Local]
    """The target, then the sources."""

    def load(self, context: Context) -> DomainPair:
        from transferlab.datasets.user_files.tables import read_tables, read_with_layout
        from transferlab.datasets.user_pair import pair_of

        given, (target, *sources) = self.tables, (context.files[file.name] for file in self.files)
        if given.columns and given.label and given.task:
            layout = Layout(**given.model_dump(exclude={"target", "sources", "ignore"}))
        else:
            settings = given.model_dump(exclude={"target", "sources", "columns"})
            layout, table, examples = read_tables(target, sources, **settings)
            if not given.columns:
                return pair_of(layout, table, examples)
            layout = layout.model_copy(update={"columns": given.columns})
        return pair_of(layout, *read_with_layout(target, sources, layout))


class ReadUserImages(ReadDomains):
    needs_backbone = True

    files: Sequence[Local]
    """The target, then the sources."""

    @property
    def folders(self) -> list[Local]:
        return list(self.files)

    def load(self, context: Context) -> DomainPair:
        from transferlab.comparison.pictures import Pictures

        for file in self.files:
            if not context.files[file.name].is_dir():
                raise TransferlabError(f"{file.name} must be a folder of images, as the target is")
        target, *sources = (context.files[file.name] for file in self.files)
        pictures = Pictures.read(target, sources, None)
        examples, rows = pictures.examples, np.flatnonzero(pictures.examples.has_label)
        for notice in examples.notices:
            logger.info("%s", notice)
        unused = len(pictures.images) - len(rows)
        return DomainPair(
            Table.of(len(rows)),
            examples.labels[rows],
            examples.is_target[rows],
            list(map(examples.place, rows.tolist())),
            groups=examples.groups[rows],
            notes=[f"{unused:,} source images are of other classes, and not used."] * bool(unused),
            class_names=examples.class_names,
            images=pictures.images[rows],
            sources=examples.domains[rows],
        )
