"""What the model goes by, how the domains differ, and which source rows contradict the target."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from transferlab.comparison.preparation import Prepared
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.inputs import ABSENT, CategoryInput, NumberInput
from transferlab.datasets.sampling import generator
from transferlab.datasets.table import Table
from transferlab.evaluation.splitters import in_strata
from transferlab.methods.rescaling import rescale
from transferlab.model.model import Model

MOST_SHUFFLED_ROWS, MOST_SHUFFLED_CELLS, MOST_COLUMNS, MOST_SOURCE_ROWS = 200, 10**7, 1000, 3000
TEXT, IMAGES = "the text", "the images"


def column_effects(prepared: Prepared, model: Model) -> dict[str, float]:
    """Each column's share in how far the predictions move when it is shuffled, largest first."""
    random = generator("column effects")
    rows = random.permutation(prepared.dataset.labelled)[:MOST_SHUFFLED_ROWS]
    table = prepared.dataset.table.rows(rows)
    names = list(dict.fromkeys([*table.category_names, *table.number_names]))
    names += [TEXT] * table.has_text + [IMAGES] * (table.images is not None)
    if not 1 < len(names) <= MOST_COLUMNS:
        return {}
    # With many columns, fewer rows keep the work about the same.
    rows = rows[
        : max(10, MOST_SHUFFLED_CELLS // (len(names) * (len(names) + table.numbers.shape[1])))
    ]
    table, order = prepared.dataset.table.rows(rows), np.roll(np.arange(len(rows)), 1)
    # One block of rows as they are, then one for each column; predicted together, for speed.
    own = np.tile(np.arange(len(rows)), len(names) + 1)
    blocks, other = np.repeat(["", *names], len(rows))[:, None], order[own]
    with_text, with_images = (
        prepared.cases(rows[np.where(blocks[:, 0] == name, other, own)]) for name in (TEXT, IMAGES)
    )
    cases = with_text if table.images is None else with_images
    inputs = [
        replace(
            one,
            values=np.where(blocks == np.array(one.names, str), one.values[other], one.values[own]),
        )
        if isinstance(one, CategoryInput | NumberInput)
        else moved
        for one, moved in zip(table.inputs, with_text.table.inputs, strict=True)
    ]
    shuffled = replace(
        cases,
        table=Table(len(own), inputs),
        vectors=lambda kind: (with_text if kind == "embedding" else with_images).vectors(kind),
    )
    usual, *changed = np.split(model.assess(shuffled)[0], len(names) + 1)
    moves = np.array([np.abs(predictions - usual).mean() for predictions in changed])
    return {
        names[n]: float(moves[n] / (moves.sum() or 1)) for n in np.argsort(-moves, kind="stable")
    }


@dataclass(frozen=True)
class Shift:
    column: str
    size: float
    """From 0, where the domains look alike, to 1, where they do not overlap."""
    source: str
    target: str


def column_shifts(dataset: Dataset) -> list[Shift]:
    """The largest first. Of a date or a vector, its number that differs most."""
    dates = dataset.columns.dates if dataset.columns else ()
    source = generator("shifts").permutation(dataset.source)[:MOST_SOURCE_ROWS]
    old, new = map(dataset.table.rows, (source, np.flatnonzero(dataset.is_target)))
    largest: dict[str, Shift] = {}
    for shift in sorted(_shifts(old, new, dates), key=lambda shift: -shift.size):
        largest.setdefault(shift.column, shift)
    return list(largest.values())


def _shifts(old: Table, new: Table, dates: Collection[str]) -> Iterator[Shift]:
    # A date's first number counts the days since 1970.
    days = {new.number_names.index(name) for name in dates}
    for place, name in enumerate(new.number_names):
        cell = partial(spread, are_days=place in days)
        values = (table.numbers[:, place] for table in (old, new))
        before, after = (np.sort(column[~np.isnan(column)]) for column in values)
        if len(before) and len(after):
            both = np.r_[before, after]
            gaps = np.searchsorted(before, both, "right") / len(before)
            gaps -= np.searchsorted(after, both, "right") / len(after)
            yield Shift(name, float(np.abs(gaps).max()), cell(before), cell(after))
        elif len(after):
            yield Shift(name, 1.0, "absent", cell(after))
    for name, *columns in zip(new.category_names, old.categories.T, new.categories.T, strict=True):
        size = len(new.level_names)
        before, after = (np.bincount(c[c != ABSENT], minlength=size) / len(c) for c in columns)
        level = np.abs(before - after).argmax()
        value = new.level_names[level].partition("=")[2]
        cells = (f"{shares[level]:.0%} {value!r}" for shares in (before, after))
        yield Shift(name, float(abs(before[level] - after[level])), *cells)


def plain(value: float, digits: int = 3) -> str:
    """With so many significant digits, and no exponent."""
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def spread(values: np.ndarray, are_days: bool = False) -> str:
    low, middle, high = (
        np.datetime64(int(value), "D") if are_days else plain(value, 4)
        for value in np.quantile(values, [0.1, 0.5, 0.9])
    )
    return f"{middle} ({low} to {high})"


def disagreeing_rows(prepared: Prepared, model: Model, count: int) -> list[tuple[int, Any]]:
    """Source rows, each with the model's prediction if it were a row of the target.

    A class's rarity, a change of scale and the wider errors of large numbers are no disagreement.
    """
    dataset = prepared.dataset
    usable = np.all(
        [features.usable[dataset.source] for features in prepared.features.values()], axis=0
    )
    rows = in_strata(dataset, dataset.source[usable], generator("disagreement"))
    if not len(rows := rows[:MOST_SOURCE_ROWS]):
        return []
    predictions, labels = model.assess(prepared.cases(rows))[0], dataset.labels[rows]
    if model.class_names:
        shares = dataset.target.trivial(dataset.labels[dataset.labelled])
        predictions = predictions / np.maximum(shares, 1 / len(dataset.labelled))
        found, own = predictions.argmax(axis=1), predictions[np.arange(len(rows)), labels]
        order = np.argsort(own / predictions.max(axis=1), kind="stable")
        order = order[found[order] != labels[order]]
        turns = zip_longest(*(order[labels[order] == label] for label in np.unique(labels)))
        order = np.array([row for row in chain(*turns) if row is not None], int)
    elif model.target.probability_names:
        found = model.target.decode(predictions)
        order = np.argsort(-model.target.losses(predictions, labels), kind="stable")
        order = order[(found != labels).any(axis=1)[order]]
    else:
        slope, shift = rescale(predictions, labels, dataset.target)
        found = slope * predictions[:, 0] + shift
        errors = np.abs(found - labels)
        bands = (
            np.argsort(np.argsort(found, kind="stable")) * min(10, 1 + len(rows) // 30) // len(rows)
        )
        usual = np.bincount(bands, errors) / np.bincount(bands)
        order = np.argsort(-errors / (usual[bands] + 1e-300), kind="stable")
    return [(int(rows[index]), found[index]) for index in order[:count]]
