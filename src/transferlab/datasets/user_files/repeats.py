"""Which rows of a user's tables are related, and so must stay on one side of every split.

Rows are one case if they are equal, if they have the same message or image, or if one is another
file's row but for rounding or for a column that it lacks. A grouping gives each row the number of
the first row of its group.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.grouping import connected, numbered
from transferlab.datasets.image_files import ImageFiles
from transferlab.datasets.inputs import ABSENT, CategoryInput, ImageInput, NumberInput, TextInput
from transferlab.datasets.table import Table
from transferlab.datasets.user_files import twins, words
from transferlab.datasets.user_files.kinds import LONGEST_PHRASE
from transferlab.datasets.user_files.layout import Layout
from transferlab.datasets.user_files.left_out import IDENTIFIER
from transferlab.datasets.user_files.names import name_key, word_count
from transferlab.datasets.user_files.sheet import Sheet

_REPLY = re.compile(r"^(?:(?:re|fwd?|aw|wg|tr|rv) ?: ?)+")
# A column of numbers with more values than this is taken to have no end of them.
MANY_VALUES = 20
# The same content from more groups than this is commonplace, not a repeat.
MOST_GROUPS_FOR_A_REPEAT = 3
# A text is a stock phrase if it fills such a share of a file, or is short and in many rows.
STOCK_SHARE, MOST_ROWS_FOR_A_PHRASE = 0.1, 10
# Copies' labels may differ, but they agree beyond chance, and do not follow the other columns.
LEAST_KAPPA, MOST_EXPLAINED, MOST_DISAGREEING = 0.25, 0.1, 0.1


def related_rows(
    table: Table, sheets: Sequence[Sheet], layout: Layout, labels: np.ndarray
) -> np.ndarray:
    """A number for each row. Rows share it if anything links them, directly or through others.

    `labels` are numbers or the numbers of classes, with NaN where a row has none.
    """
    columns, sizes = layout.columns, list(map(len, sheets))
    names = [entry.column for entry in columns.left_out if entry.reason == IDENTIFIER]
    texts = [_codes(sheets, name, _message) for name in columns.text]
    rows = _Rows(table, texts, np.repeat(np.arange(len(sizes)), sizes), labels, layout)
    groupings = list(rows.repeats((0, other) for other in range(1, len(sizes))))
    if names and not rows.are_cases.all():  # different cases look alike, but for their names
        codes = _codes(sheets, names[0])
        groupings.append(_only(twins.grouping([rows.whole, codes]), codes > 0))
    if layout.group:
        sheets[0].require(layout.group)
        codes = _codes(sheets, layout.group)
        own = _only(twins.grouping([codes]), codes > 0)
        groupings = [_only(found, _is_rare(found, own)) for found in groupings]
        if not (texts or rows.images):  # rows that are equal by chance would chain the groups
            is_apart = _is_rare(_joined(len(table), [own, *groupings]), own)
            groupings = [_only(found, is_apart) for found in groupings]
        groupings = [own, *groupings]
    return _joined(len(table), groupings)


def repeats_training_rows(
    test: Table, labels: np.ndarray, dataset: Dataset, layout: Layout
) -> np.ndarray:
    """For each test row, whether it is a copy of a labelled row. A shared group is not enough."""
    known, count = dataset.rows(np.flatnonzero(dataset.has_label)), len(test)
    first = known.table
    codes = np.where(test.categories == ABSENT, ABSENT, test.categories + len(first.level_names))
    levels = first.level_names + test.level_names
    inputs = [
        TextInput(first.texts + test.texts),
        CategoryInput.of(np.vstack([first.categories, codes]), first.category_names, levels),
        NumberInput(np.vstack([first.numbers, test.numbers]), first.number_names),
        *(
            ImageInput(ImageFiles.joined([old.values, new.values]))
            for old, new in zip(first.of_kind(ImageInput), test.of_kind(ImageInput), strict=True)
        ),
    ]
    table, last = Table(len(first) + count, inputs), known.domains.max() + 1
    texts = (
        [numbered(_message(name_key(text)) for text in ["", *table.texts])[1:]]
        if first.has_text
        else []
    )
    files, labels = np.r_[known.domains, np.full(count, last)], np.r_[known.labels, labels]
    rows = _Rows(table, texts, files, dataset.target.as_numbers(labels), layout)
    groups = _joined(len(table), list(rows.repeats((n, last) for n in np.unique(known.domains))))
    return np.isin(groups[-count:], groups[:-count])


@dataclass(frozen=True)
class _Rows:
    table: Table
    texts: list[np.ndarray]
    """For each column of text, a number for each different one, with 0 for none."""
    files: np.ndarray
    labels: np.ndarray
    layout: Layout

    @cached_property
    def codes(self) -> list[np.ndarray]:
        return [*self.texts, *self.images, *self.table.categories.T]

    @cached_property
    def images(self) -> list[np.ndarray]:
        """As `texts`, with one number for the copies of an image."""
        every = self.table.of_kind(ImageInput)
        return [(one.copies() + 1) * one.values.is_present for one in every]

    @cached_property
    def by_file(self) -> dict[int, np.ndarray]:
        numbers = np.flatnonzero(np.bincount(self.files)).tolist()
        return {number: np.flatnonzero(self.files == number) for number in numbers}

    @cached_property
    def whole(self) -> np.ndarray:
        return twins.grouping([*self.codes, *self.table.numbers.T])

    @cached_property
    def is_first(self) -> np.ndarray:
        """Whether no earlier row of its file is equal to it."""
        found = self.whole == np.arange(len(self.whole))
        later = np.flatnonzero(self.files != self.files[self.whole])
        pairs = self.whole[later] * len(found) + self.files[later]
        found[later[np.unique(pairs, return_index=True)[1]]] = True
        return np.asarray(found)

    @cached_property
    def are_cases(self) -> np.ndarray:
        """The rows whose equals are copies, and not other cases in a table of few values."""
        found = np.zeros(len(self.files), bool)
        for rows in self.by_file.values():
            found[rows] = self._tell_cases_apart(rows)
        return found

    def _tell_cases_apart(self, rows: np.ndarray) -> bool:
        """The columns need room for far more different rows, and chance must explain few equals."""
        sizes, numbers = np.bincount(self.whole[rows]), list(self.table.numbers.T)
        if sizes.max() == 1:
            return True
        room, needed = 1, 10 * int(np.count_nonzero(sizes))
        # A date gives several numbers, of which the first counts.
        firsts = np.unique(self.table.number_names, return_index=True)[1]
        for column in [*(numbers[index] for index in firsts), *self.codes]:
            size = len(pc.unique(column[rows])) if room < needed else 1
            # Many people share a surname or a town, so a category has only the room that it shows.
            room *= needed if size > MANY_VALUES and column.dtype.kind == "f" else size
        part = twins.RowSet(self.codes, numbers, rows)
        by_chance = np.prod(twins.chances(part, part, part.steps)) * len(rows) ** 2
        return bool(room >= needed and sizes @ (sizes - 1) > 2 * by_chance)

    @cached_property
    def _are_other_groups(self) -> bool:
        """Whether equal rows are cases of different groups, as shops on one day are.

        The group is no input then, and only their labels tell them apart.
        """
        if not self.layout.group or self.texts or self.images:
            return False
        later = np.flatnonzero(self.whole != np.arange(len(self.whole)))
        differences = self.labels[later] - self.labels[self.whole[later]]
        return bool(
            (np.abs(differences) > 0).sum() > MOST_DISAGREEING * np.isfinite(differences).sum()
        )

    def repeats(self, file_pairs: Iterable[tuple[int, int]]) -> Iterator[np.ndarray]:
        """Groupings. Twins are looked for in these pairs of files."""
        table = self.table
        if not self._are_other_groups:
            yield _only(self.whole, self.are_cases & self.are_cases[self.whole])
        yield from (_only(twins.grouping([codes]), codes > 0) for codes in self.images)
        # A column of single words is read as categories, but its name may say that they are text.
        is_filled = np.array([*(not level.endswith("=") for level in table.level_names), False])
        messages = [
            (codes + 1) * is_filled[codes]
            for name, codes in zip(table.category_names, table.categories.T, strict=True)
            if name_key(name) in words.MESSAGES
        ]
        if texts := self.texts or messages:
            yield self._same_message(texts)
        counted, numbers = self.is_first | ~self.are_cases, list(table.numbers.T)
        for pair in file_pairs:
            rows, others = (self.by_file[n][counted[self.by_file[n]]] for n in pair)
            have_equals = self.are_cases[rows[0]] and self.are_cases[others[0]]
            if (found := twins.find_twins(self.codes, numbers, rows, others, have_equals)).size:
                yield twins.grouping([connected(len(table), *found)])

    def _same_message(self, texts: list[np.ndarray]) -> np.ndarray:
        """A message that was filed twice is one case, even if its other columns differ."""
        same = _only(twins.grouping(texts), np.any(texts, axis=0))
        rows = np.flatnonzero(self.whole == np.arange(len(same)))
        sizes = np.bincount(same[rows], minlength=len(same))
        is_short, shares = np.zeros(len(same), bool), np.zeros(len(same))
        for row in np.flatnonzero(sizes > 1).tolist():
            is_short[row] = word_count(self.table.texts[row]) <= LONGEST_PHRASE
        for in_file in self.by_file.values():
            own = same[in_file[self.is_first[in_file]]]
            counts = np.bincount(own, minlength=len(same))
            shares = np.maximum(shares, counts * (counts > MOST_GROUPS_FOR_A_REPEAT) / len(own))
        is_stock = (is_short & (sizes > MOST_ROWS_FOR_A_PHRASE)) | (shares > STOCK_SHARE)
        rows = rows[(is_short & ~is_stock)[same[rows]] & np.isfinite(self.labels[rows])]
        rows = rows[np.argsort(same[rows], kind="stable")][: twins.SAMPLE]
        if self._have_own_labels(rows, same[rows]):
            is_stock |= is_short
        return _only(same, ~is_stock[same])

    def _have_own_labels(self, rows: np.ndarray, texts: np.ndarray) -> bool:
        """Whether rows with the same text are different cases, as the fares of one route are."""
        from scipy.special import chdtrc

        labels, is_later = self.labels[rows], texts[1:] == texts[:-1]
        agree = (labels[1:] == labels[:-1])[is_later]
        if agree.all():
            return False
        by_chance = ((np.unique(labels, return_counts=True)[1] / len(labels)) ** 2).sum()
        if agree.mean() - by_chance < LEAST_KAPPA * (1 - by_chance):
            return True
        is_class = self.layout.task != "regression"
        encoded = 1.0 * (labels[:, None] == np.unique(labels)) if is_class else labels[:, None]
        residuals = encoded - _means(encoded, texts)
        total, others = (residuals**2).sum(), [codes[rows] for codes in self.codes]
        for values in self.table.numbers[rows].T:  # as its quarters
            others.append(np.searchsorted(np.sort(values), values) * 4 // len(rows))
        for codes in others:  # an analysis of variance
            share = (_means(residuals, codes) ** 2).sum() / total
            p_value = chdtrc(len(np.unique(codes)) - 1, share * len(agree))
            if share > MOST_EXPLAINED and p_value * len(others) < 0.01:
                return True
        return False


def _means(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each row, the mean of the rows with its code."""
    _, codes, counts = np.unique(codes, return_inverse=True, return_counts=True)
    totals = np.zeros((len(counts), values.shape[1]))
    np.add.at(totals, codes, values)
    return np.asarray((totals / counts[:, None])[codes])


def _message(key: str) -> str:
    """Without what a reply or a closing mark adds."""
    return _REPLY.sub("", key).rstrip(" .!?…。") or key


def _codes(sheets: Sequence[Sheet], name: str, plain: Callable[[str], str] = str) -> np.ndarray:
    """A number for each different cell, with 0 for an empty or absent one."""
    code_of, parts = {"": 0}, []
    for sheet in sheets:
        keys, codes = sheet[name].keys if name in sheet else ([""], np.zeros(len(sheet), int))
        parts.append(
            np.array([code_of.setdefault(plain(k), len(code_of)) for k in keys], int)[codes]
        )
    return np.concatenate(parts)


def _joined(count: int, groupings: Sequence[np.ndarray]) -> np.ndarray:
    if len(groupings) < 2:
        return np.unique(groupings[0] if groupings else np.arange(count), return_inverse=True)[1]
    return connected(count, np.tile(np.arange(count), len(groupings)), np.concatenate(groupings))


def _is_rare(grouping: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The rows whose group spans only a few groups of the `other` grouping."""
    spanned = np.unique(grouping * len(other) + other) // len(other)
    return np.asarray(np.bincount(spanned)[grouping] <= MOST_GROUPS_FOR_A_REPEAT)


def _only(grouping: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """With each row for which it does not count in a group of its own."""
    return np.where(counts, grouping, np.arange(len(grouping)))
