"""Tables that the reader of users' files has read, as one task of a `domains` study."""

import numpy as np

from transferlab.datasets.domain_pair import DomainPair
from transferlab.datasets.table import Table
from transferlab.datasets.user_files.examples import Examples
from transferlab.datasets.user_files.layout import Layout
from transferlab.datasets.user_files.names import listed
from transferlab.progress import logger

MOST_NAMED_COLUMNS = 30


def pair_of(layout: Layout, table: Table, examples: Examples) -> DomainPair:
    """Takes what `read_tables` returns. Rows without a label are left out."""
    # These may quote a cell, so they are shown but kept out of the report, which goes into git.
    for notice in examples.notices:
        logger.info("%s", notice)
    rows = np.flatnonzero(examples.has_label)
    notes = [
        f"{layout.task.capitalize()} of {layout.label!r} from "
        f"{listed(layout.columns.used, MOST_NAMED_COLUMNS)}."
    ]
    if left_out := [entry.column for entry in layout.columns.left_out]:
        notes.append(f"Columns left out: {listed(left_out, MOST_NAMED_COLUMNS)}.")
    for entry in layout.columns.left_out:
        logger.info("Left out: %r, which is %s.", entry.column, entry.reason)
    if unused := len(table) - len(rows):
        notes.append(f"{unused:,} rows are not used: they have no label, or none of the target's.")
    return DomainPair(
        table.rows(rows),
        examples.labels[rows],
        examples.is_target[rows],
        list(map(examples.place, rows.tolist())),
        numeric=not examples.classes,
        groups=examples.groups[rows],
        test_on_other_groups=bool(layout.group),
        notes=notes,
        class_names=examples.class_names,
        sources=examples.domains[rows],
    )
