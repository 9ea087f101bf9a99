"""Why a column is of no use, or would give the answer away. A name alone is never the reason."""

import re

import numpy as np

from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.cells import SAMPLE, Cells
from transferlab.datasets.user_files.kinds import Kind, is_postcode
from transferlab.datasets.user_files.labels import Answers
from transferlab.datasets.user_files.names import name_key
from transferlab.datasets.user_files.numbers import code_prefix, resolution

IDENTIFIER = "an identifier"
COPY = "a copy of the label"
OPEN_ORDER = "a date whose day and month cannot be told apart"
_UNNAMED = re.compile(r"unnamed:? \d+|__index_level_\d+__|level_0", re.IGNORECASE)


def says_nothing(name: str, cells: Cells) -> str | None:
    """The reason, if the column is empty or constant."""
    is_varied = len(set(cells.sample.keys[0]) - words.MISSING) > 2  # which spares the whole column
    keys = (cells.sample if is_varied else cells).keys[0]
    if all(key in words.MISSING for key in keys):
        return "empty"
    if _UNNAMED.fullmatch(name) and (~cells.empty).sum() <= 2 < len(cells) / 4:
        return "nearly empty, and has no name"
    return "the same in every row" if len(keys) == 1 else None


def identifies(
    name: str, kind: Kind, columns: list[Cells], answers: Answers, is_alone: bool
) -> bool:
    """`columns` has the column from each file, and `is_alone` says that it is the only feature."""
    named = words.words_of(name)
    is_counter = len(named) == 1 and named[0] in words.ROW_COUNTERS
    says_so = bool(
        set(named[:1] + named[-1:]) & words.IDENTIFIERS
        or (is_counter and not (kind == "numbers" and _has_repeats_and_gaps(columns[0])))
        or _UNNAMED.fullmatch(name)
    )
    if kind == "numbers":
        return _only_number_rows(columns[0], name, says_so, answers, is_alone)
    if kind != "categories" or is_postcode(name):
        return False
    # Surnames or towns may all differ in a small target, and yet recur in the source.
    shares = [share for cells in columns if (share := _share_different(cells)) is not None]
    return bool(shares) and min(shares) > (0.5 if says_so else 0.9)


def are_amounts(name: str, cells: Cells, answers: Answers) -> bool:
    """Whether Q749 and the like are numbers after all: they vary, and the label follows them."""
    if not (cells.text and (prefix := code_prefix(cells.sample.text))):
        return False
    values = cells.readings_as(prefix, None).values
    distinct = np.unique(present := values[np.isfinite(values)])
    is_name = bool(set(words.words_of(name)) & (words.IDENTIFIERS | words.NUMBERINGS))
    is_sorted = abs(np.sign(np.diff(present)).mean()) == 1
    if is_name or is_sorted or len(distinct) <= max(10, len(present) / 2):
        return False
    return _matters(values[answers.rows], answers)


def copies_label(name: str, kind: Kind, cells: Cells, answers: Answers, is_alone: bool) -> bool:
    cells = cells.take(answers.rows)
    if answers.class_keys is None:
        if kind != "numbers":
            return False
        return _is_converted(name, cells.readings.values, answers, is_alone)
    if len(cells.sample.keys[0]) > len(answers.class_keys) + SAMPLE / 10:
        return False
    (keys, codes), labels = cells.keys, answers.values.astype(int)
    # With a rare class, any rare flag agrees with the label in nearly every row.
    uncommon = len(labels) - np.bincount(labels).max()
    if uncommon < 3:
        return False
    number_of = {key: number for number, key in enumerate(answers.class_keys)}
    as_labels = np.array([number_of.get(key, -1) for key in keys])[codes]
    if (as_labels != labels).sum() < 0.05 * uncommon:
        return True
    # One value for each class, such as its code or its description.
    pairs = len(np.unique(labels * len(keys) + codes))
    return len(keys) == len(np.unique(labels)) == pairs < len(labels) / 2


def _has_repeats_and_gaps(cells: Cells) -> bool:
    """Row numbers have gaps if rows were picked, and repeats if files were joined."""
    distinct = np.unique(values := cells.readings.present)
    return len(distinct) < len(values) and 2 * (np.diff(distinct) > 1).sum() > len(distinct)


def _share_different(cells: Cells) -> float | None:
    values, codes = cells.distinct
    sizes = np.bincount(codes)
    gaps = [code for code in np.flatnonzero(sizes > 1) if name_key(values[code]) in words.MISSING]
    count = len(cells) - int(sizes[gaps].sum())
    return (len(values) - len(gaps)) / count if count >= 6 else None


def _only_number_rows(
    cells: Cells, name: str, says_so: bool, answers: Answers, is_alone: bool
) -> bool:
    """Whether these numbers only count or name the rows. `says_so` is for a name like `id`."""
    values, present = cells.readings.values, cells.readings.present
    if len(present) < 6 or (present % 1).any() or present.min() < 0:
        return False
    distinct = np.unique(present)
    if says_so:
        return len(distinct) > 0.5 * len(present)
    if (
        is_alone
        or cells.readings.units
        or len(present) < 10
        or len(distinct) <= 0.95 * len(present)
    ):
        return False
    steps, is_numbering = np.diff(distinct), bool(set(words.words_of(name)[-1:]) & words.NUMBERINGS)
    if not is_numbering and words.mentions_amount(name):
        return False
    if np.mean(steps == 1) > 0.8:  # from 20, or from 1990, it is a setting or a year
        suspect = is_numbering or not 1 < distinct[0] < 2100
    else:
        is_long = distinct[0] >= 10_000 and distinct[-1] < 10 * distinct[0]
        is_sorted = abs(np.sign(np.diff(present)).mean()) == 1
        is_serial = is_long and (is_sorted or is_numbering) and len(np.unique(steps)) > 1
        suspect = is_serial or distinct[0] > 1e14
    return bool(suspect) and not _matters(values[answers.rows], answers)


def _matters(values: np.ndarray, answers: Answers) -> bool:
    """Whether the label follows these numbers, as it would a setting that was swept."""
    labels = answers.values[np.argsort(values, stable=True)]
    if answers.class_keys is None:
        series = [np.argsort(np.argsort(labels, stable=True))] if np.ptp(labels) else []
    elif np.count_nonzero(np.diff(labels)) < len(np.unique(labels)):
        return False  # the rows were sorted by class and then numbered
    else:
        series = [labels == label for label in np.unique(labels)]
    for one in series:
        centred = one - one.mean()
        trend = abs(np.corrcoef(centred, np.arange(len(one)))[0, 1])
        smoothness = centred[1:] @ centred[:-1] / (centred @ centred)
        if max(trend, smoothness) > 2.8 / np.sqrt(len(one)):
            return True
    return False


def _is_converted(name: str, values: np.ndarray, answers: Answers, is_alone: bool) -> bool:
    """The label itself, or the label in another unit. A merely good predictor is kept."""
    present = np.isfinite(values)
    values, labels = values[present], answers.values[present]
    if len(values) <= 3 or not values.std() or not labels.std():
        return False
    uncommon = len(labels) - np.unique(labels, return_counts=True)[1].max()
    if (values != labels).sum() < 0.05 * uncommon and uncommon >= 3:
        return True
    if is_alone or uncommon < 3 or abs(np.corrcoef(values, labels)[0, 1]) < 0.9999:
        return False
    slope = np.cov(values, labels)[0, 1] / values.var(ddof=1)
    error = np.abs(labels - labels.mean() - slope * (values - values.mean())).max()
    step = abs(slope) * resolution(values)
    is_fine = step < labels.std() / 1000 or set(words.words_of(name)) & set(
        words.words_of(answers.name)
    )
    return bool(error <= resolution(labels) + (step if is_fine else 0))
