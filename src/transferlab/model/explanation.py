"""Why a model predicts what it does, by occlusion (Robnik-Šikonja and Kononenko 2008).

A column takes typical values, or a text loses a word, and the model is asked again. Trees and
linear models have exact terms of their own, but a blend's kernels and backbones have none.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logit

from transferlab.datasets.image_files import ImageFiles
from transferlab.datasets.inputs import (
    ABSENT,
    CategoryInput,
    ImageInput,
    Input,
    NumberInput,
    TextInput,
)
from transferlab.datasets.table import Table
from transferlab.datasets.targets.target import Target
from transferlab.datasets.user_files.layout import Columns
from transferlab.errors import TransferlabError
from transferlab.features.kinds import OF_TEXT_BACKBONE, Vectors
from transferlab.features.words import WHOLE_WORD
from transferlab.model.background import Background
from transferlab.model.readers import Cases, Reader, Reading
from transferlab.progress import track

ROWS_AT_ONCE = 500
# A longer text loses groups of words, and the groups that matter most are split again.
MOST_GROUPS, GROUPS_KEPT = 24, 6
MAIN_REASONS = 3
# Of the row's largest effect. A smaller one is not worth naming.
LEAST_SHARE = 0.1
LEAST_PROBABILITY = 1e-9


@dataclass(frozen=True)
class Reason:
    row: int
    column: str
    value: str
    """The cell as it is written, or the word. It is empty for an image or a vector."""
    size: float
    support: float
    """How far it is a reason: its size toward a class, or either way for a number."""
    name: str
    """What a list of reasons calls it."""


def columns_to_quote(columns: Columns) -> list[str]:
    if columns.used == columns.images and len(columns.images) == 1:
        raise TransferlabError("this model reads only an image, so no column or word explains it")
    return [*columns.categories, *columns.numbers, *columns.dates]


def effects(
    predict: Callable[[Cases], np.ndarray],
    target: Target,
    reader: Reader,
    background: Background,
    reading: Reading,
) -> list[Reason]:
    """By row, and in each the best reason first. `reading` shows the `columns_to_quote`."""
    found, cases = [], reading.cases
    cells = {name: np.array(own, object)[~reading.blank] for name, own in reading.shown.items()}
    occlusion = _Occlusion(predict, target, reader, cases)

    def note(row: int, column: str, value: str, size: float, name: str) -> None:
        support = size if target.probability_names else abs(size)
        found.append(Reason(row, column, value, float(size), float(support), name))

    for start in track(range(0, len(cases.table), ROWS_AT_ONCE), "explanations"):
        rows = np.arange(start, min(start + ROWS_AT_ONCE, len(cases.table)))
        for column, sizes in occlusion.of_columns(rows, background):
            for row, size in zip(rows.tolist(), sizes, strict=True):
                value = cells[column][row] if column in cells else ""
                name = f"{column} = {value or 'empty'}" if column in cells else column
                note(row, column, value, size, name)
        for row, column, word, size in occlusion.of_words(rows):
            place = f" in {column}" * (len(reader.columns.text) > 1)
            note(row, column, word, size, f'"{word}"{place}')
    return sorted(found, key=lambda effect: (effect.row, -effect.support))


def main_reasons(found: Sequence[Reason], rows: int) -> np.ndarray:
    """For each row, such as `age = 52 (+0.81); "refund" (+0.35)`."""
    each: list[list[Reason]] = [[] for _ in range(rows)]
    for effect in found:
        named = each[effect.row]
        least = LEAST_SHARE * named[0].support if named else 0
        if len(named) < MAIN_REASONS and effect.support > least:
            named.append(effect)
    texts = ("; ".join(f"{one.name} ({_rounded(one.size)})" for one in named) for named in each)
    return np.array(list(texts), object)


def _rounded(size: float) -> str:
    return np.format_float_positional(size, 2, fractional=False, sign=True, trim="-")


@dataclass(frozen=True)
class _Occlusion:
    predict: Callable[[Cases], np.ndarray]
    target: Target
    reader: Reader
    cases: Cases

    def of_columns(
        self, rows: np.ndarray, background: Background
    ) -> Iterator[tuple[str, np.ndarray]]:
        """Each column but the texts, with its effect in each of the rows."""
        images = iter(self.reader.columns.images)
        for place, one in enumerate(self.cases.table.inputs):
            if isinstance(one, ImageInput):
                absent = ImageInput(ImageFiles.of([None] * len(rows)))
                yield next(images), self._sizes(rows, place, absent)
            elif isinstance(one, NumberInput):
                for name in dict.fromkeys(one.names):
                    own = np.array(one.names) == name
                    yield name, self._replaced(rows, place, one, own, background.numbers[:, own])
            elif isinstance(one, CategoryInput):
                for column, name in enumerate(one.names):
                    typical = background.levels[column] if background.levels else [""]
                    more = enumerate(typical, len(one.levels))
                    codes = np.array([[code if level else ABSENT] for code, level in more])
                    widened = replace(one, levels=[*one.levels, *typical])
                    # Equal levels get one code, and so one prediction.
                    codes = codes[[list(typical).index(level) for level in typical]]
                    yield name, self._replaced(rows, place, widened, [column], codes)

    def _replaced(
        self,
        rows: np.ndarray,
        place: int,
        one: NumberInput | CategoryInput,
        columns: np.ndarray | list[int],
        typical: np.ndarray,
    ) -> np.ndarray:
        """The mean effect, over the `typical` values of those columns."""
        typical, counts = np.unique(typical, axis=0, return_counts=True)
        values = one.values[each := np.tile(rows, len(typical))]
        values[:, columns] = np.repeat(typical, len(rows), axis=0)
        changed = replace(one, values=values)
        if isinstance(changed, CategoryInput):
            changed = CategoryInput.of(values, changed.names, changed.levels)
        sizes = self._sizes(each, place, changed).reshape(len(typical), -1)
        return np.asarray(np.average(sizes, 0, counts))

    def of_words(self, rows: np.ndarray) -> Iterator[tuple[int, str, str, float]]:
        """Rows, columns and words, each with its effect."""
        for place, one in enumerate(self.cases.table.inputs):
            if not isinstance(one, TextInput):
                continue
            pending = {row: _words(one.values[row]) for row in rows.tolist()}
            while groups := [(row, part) for row in pending for part in _groups(pending[row])]:
                texts = [_without(one.values[row], part) for row, part in groups]
                each = np.array([row for row, _ in groups])
                sizes = self._sizes(each, place, replace(one, values=texts))
                ranked = defaultdict[int, list[list[str]]](list)
                for number in np.argsort(-np.abs(sizes), kind="stable").tolist():
                    row, part = groups[number]
                    if len(pending[row]) <= MOST_GROUPS:
                        yield row, one.name, part[0], sizes[number]
                    else:
                        ranked[row].append(part)
                pending = {
                    row: [word for part in parts[:GROUPS_KEPT] for word in part]
                    for row, parts in ranked.items()
                }

    def _sizes(self, rows: np.ndarray, place: int, changed: Input) -> np.ndarray:
        """What the predictions for those rows lose if the input at `place` is `changed`."""
        old = self.cases
        inputs = [
            changed if n == place else one.rows(rows) for n, one in enumerate(old.table.inputs)
        ]
        new = self.reader.cases(
            Table(len(rows), inputs), None if old.times is None else old.times[rows]
        )

        def vectors(kind: Vectors) -> np.ndarray:
            """Only what has changed is embedded again."""
            is_of_text = kind in OF_TEXT_BACKBONE or old.table.images is None
            has_changed = isinstance(changed, TextInput if is_of_text else ImageInput)
            return new.vectors(kind) if has_changed else old.vectors(kind)[rows]

        moved = self._scaled(self._predictions[rows]) - self._scaled(
            self.predict(replace(new, vectors=vectors))
        )
        weights = self._explained[rows]
        return np.asarray((moved * weights).sum(axis=1) / np.abs(weights).sum(axis=1))

    @cached_property
    def _predictions(self) -> np.ndarray:
        return self.predict(self.cases)

    @cached_property
    def _explained(self) -> np.ndarray:
        """For each row, 1 for the outputs that were predicted; of no tag, −1 for the likeliest."""
        found = self._predictions
        if not self.target.probability_names:
            return np.ones(found.shape)
        chosen = self.target.encode(self.target.decode(found))
        likeliest = found == found.max(axis=1, keepdims=True)
        return np.where(chosen.any(axis=1, keepdims=True), chosen, -1.0 * likeliest)

    def _scaled(self, predictions: np.ndarray) -> np.ndarray:
        """In log odds, since a probability near 1 hardly moves."""
        if not self.target.probability_names:
            return predictions
        return np.asarray(logit(predictions.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)))


def _words(text: str) -> list[str]:
    """Each once, as it is first written."""
    return list({word.casefold(): word for word in reversed(WHOLE_WORD.findall(text))}.values())


def _groups(words: list[str]) -> list[list[str]]:
    return [words[start::MOST_GROUPS] for start in range(min(len(words), MOST_GROUPS))]


def _without(text: str, words: Collection[str]) -> str:
    gone = {word.casefold() for word in words}
    return " ".join(
        WHOLE_WORD.sub(lambda one: one[0] * (one[0].casefold() not in gone), text).split()
    )
