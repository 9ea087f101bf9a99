"""Which rows of a user's tables are related, and so must stay on one side of every split."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from transferlab.datasets.table import Table
from transferlab.datasets.user_files.layout import Columns, Layout
from transferlab.datasets.user_files.names import name_key
from transferlab.datasets.user_files.sheet import Sheet

# A column with more values than this is taken to have no end of them.
MANY_VALUES = 20
FEWEST_WORDS_IN_A_MESSAGE = 5
# The same content from more of the user's groups than this is a stock phrase, not a repeat.
MOST_GROUPS_FOR_A_REPEAT = 3


def related_rows(table: Table, sheets: Sequence[Sheet], layout: Layout) -> np.ndarray:
    """A number for each row. Rows share it if anything links them, directly or through others."""
    groupings = list(_repeats(table, sheets, layout.columns))
    if layout.group:
        sheets[0].require(layout.group)
        own = _numbered(_keys(sheets, layout.group))
        for index, grouping in enumerate(groupings):
            spanned = np.unique(np.column_stack([grouping, own]), axis=0)[:, 0]
            stock = np.bincount(spanned)[grouping] > MOST_GROUPS_FOR_A_REPEAT
            groupings[index] = np.where(stock, len(grouping) + np.arange(len(grouping)), grouping)
        groupings.append(own)
    rows = np.arange(len(table.texts))
    # Each row is linked to a node for each of its groups.
    nodes = [(2 * index + 1) * len(rows) + grouping for index, grouping in enumerate(groupings)]
    starts, size = np.tile(rows, len(nodes)), (2 * len(nodes) + 1) * len(rows)
    links = sparse.coo_array((np.ones(len(starts)), (starts, np.concatenate(nodes))), (size, size))
    return np.asarray(connected_components(links, directed=False)[1][: len(rows)])


def _repeats(table: Table, sheets: Sequence[Sheet], columns: Columns) -> Iterator[np.ndarray]:
    # A message that was filed twice is a repeat, even if its other columns differ.
    long = [len(text.split()) >= FEWEST_WORDS_IN_A_MESSAGE for text in table.texts]
    yield _numbered([text.casefold() * keep for text, keep in zip(table.texts, long, strict=True)])
    values = {name: _keys(sheets, name) for name in (*columns.text, *columns.categories)}
    values |= {
        name: list(map(repr, table.numbers[:, n].tolist()))
        for n, name in enumerate(columns.numbers)
    }
    identifiers = [entry.column for entry in columns.left_out if entry.reason == "an identifier"]
    # A source may lack columns, so its rows are matched on those that it has.
    for shared in {tuple(name for name in values if name in sheet) for sheet in sheets}:
        rows = list(zip(*(values[name] for name in shared), strict=True))
        sizes = [len(set(values[name])) for name in shared]
        roomy = max(sizes) > MANY_VALUES or np.log(sizes).sum() >= np.log(10 * len(set(rows)))
        if roomy or set(shared) & set(columns.text):
            yield _numbered(rows)
        elif len(shared) == len(values) and identifiers:
            # With so few combinations, different cases look alike; only an identifier can tell.
            names = _keys(sheets, identifiers[0])
            yield _numbered([name and (name, row) for name, row in zip(names, rows, strict=True)])


def _keys(sheets: Sequence[Sheet], name: str) -> list[str]:
    columns = (sheet[name] if name in sheet else [""] * len(sheet.row_numbers) for sheet in sheets)
    return [name_key(cell) for cells in columns for cell in cells]


def _numbered(contents: Sequence[Any]) -> np.ndarray:
    """The first row with the same content. An empty content matches nothing."""
    first: dict[Any, int] = {}
    return np.array(
        [first.setdefault(content, row) if content else row for row, content in enumerate(contents)]
    )
