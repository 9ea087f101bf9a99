"""Which rows of a user's tables are related, and so must stay on one side of every split.

A grouping gives each row the number of the first row of its group.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow.compute as pc

from transferlab.datasets.table import Table
from transferlab.datasets.user_files.layout import Columns, Layout
from transferlab.datasets.user_files.left_out import IDENTIFIER
from transferlab.datasets.user_files.sheet import Sheet

# A column of numbers with more values than this is taken to have no end of them.
MANY_VALUES = 20
FEWEST_WORDS_IN_A_MESSAGE = 5
# The same content from more groups or different rows than this is commonplace, not a repeat.
MOST_GROUPS_FOR_A_REPEAT = 3


def related_rows(table: Table, sheets: Sequence[Sheet], layout: Layout) -> np.ndarray:
    """A number for each row. Rows share it if anything links them, directly or through others."""
    groupings = list(_repeats(table, sheets, layout.columns))
    if layout.group:
        sheets[0].require(layout.group)
        codes = _codes(sheets, layout.group)
        own = _only(_grouping([codes]), codes > 0)
        groupings = [own, *(_only(found, _is_rare(found, own)) for found in groupings)]
    if len(groupings) < 2:
        return np.unique(groupings[0] if groupings else np.arange(len(table)), return_inverse=True)[
            1
        ]
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    starts, ends = np.tile(np.arange(len(table)), len(groupings)), np.concatenate(groupings)
    links = sparse.coo_array((np.ones(len(starts), bool), (starts, ends)), (len(table),) * 2)
    return np.asarray(connected_components(links, directed=False)[1])


def _repeats(table: Table, sheets: Sequence[Sheet], columns: Columns) -> Iterator[np.ndarray]:
    if columns.text:  # a message that was filed twice is a repeat, even if its other columns differ
        first: dict[str, int] = {}
        yield np.array(
            [
                first.setdefault(text.casefold(), row)
                if text.count(" ") + 1 >= FEWEST_WORDS_IN_A_MESSAGE
                else row
                for row, text in enumerate(table.texts)
            ]
        )
    values = {name: [_codes(sheets, name)] for name in columns.text}
    values |= {name: [table.categories[:, n]] for n, name in enumerate(table.category_names)}
    for index, name in enumerate(table.number_names):
        values.setdefault(name, []).append(table.numbers[:, index])
    whole = _grouping(part for parts in values.values() for part in parts)
    identifiers = [entry.column for entry in columns.left_out if entry.reason == IDENTIFIER]
    held = [tuple(name for name in values if name in sheet) for sheet in sheets]

    def rows_with(names: tuple[str, ...]) -> np.ndarray:
        return np.repeat([names == found for found in held], list(map(len, sheets)))

    if _tell_cases_apart(values, whole, columns):
        yield _only(whole, rows_with(tuple(values)))
    elif identifiers:  # with so few combinations different cases look alike, but for their names
        codes = _codes(sheets, identifiers[0])
        yield _only(_grouping([whole, codes]), codes > 0)
    # A source may lack columns, so its rows are matched on those that it has.
    for shared in sorted(set(held) - {tuple(values)}):
        partial = _grouping(part for name in shared for part in values[name])
        if _tell_cases_apart({name: values[name] for name in shared}, partial, columns):
            reaches_it = np.isin(partial, partial[rows_with(shared)])
            yield _only(partial, reaches_it & _is_rare(partial, whole))


def _tell_cases_apart(
    values: dict[str, list[np.ndarray]], grouping: np.ndarray, columns: Columns
) -> bool:
    """Whether rows that agree in these columns are unlikely to do so by chance."""
    room, needed = 1, 10 * int((grouping == np.arange(len(grouping))).sum())
    for name, parts in values.items():
        size = len(pc.unique(parts[0]))
        room *= size
        # Many people share a surname or a town, so a category has only the room that it shows.
        is_endless = size > MANY_VALUES and name not in columns.categories
        if name in columns.text or is_endless or room >= needed:
            return True
    return False


def _codes(sheets: Sequence[Sheet], name: str) -> np.ndarray:
    """A number for each different cell, with 0 for an empty or absent one."""
    code_of, parts = {"": 0}, []
    for sheet in sheets:
        keys, codes = sheet[name].keys if name in sheet else ([""], np.zeros(len(sheet), int))
        parts.append(np.array([code_of.setdefault(k, len(code_of)) for k in keys], int)[codes])
    return np.concatenate(parts)


def _grouping(parts: Iterable[np.ndarray]) -> np.ndarray:
    """Rows that agree in every part, found by a 64-bit hash of each row."""
    hashes = np.zeros(1, np.uint64)
    for part in parts:
        hashes = hashes + np.where(np.isnan(part), np.inf, part).astype(float).view(np.uint64)
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # as SplitMix64 mixes
            hashes = (hashes ^ (hashes >> np.uint64(31))) * np.uint64(factor)
    _, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    return np.asarray(first[inverse])


def _is_rare(grouping: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The rows whose group spans only a few groups of the `other` grouping."""
    spanned = np.unique(grouping * len(other) + other) // len(other)
    return np.asarray(np.bincount(spanned)[grouping] <= MOST_GROUPS_FOR_A_REPEAT)


def _only(grouping: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """With each row for which it does not count in a group of its own."""
    return np.where(counts, grouping, np.arange(len(grouping)))
