"""Deciding what each column of a user's table is. The decisions are then written to params.yaml."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from transferlab.datasets.user_files.grids import Cell
from transferlab.datasets.user_files.layout import Task
from transferlab.datasets.user_files.names import listed, name_key, tidy
from transferlab.datasets.user_files.numbers import (
    is_missing,
    numeric_share,
    read_numbers,
    readings,
)
from transferlab.datasets.user_files.sheet import Sheet
from transferlab.errors import TransferlabError

LABEL_NAMES = ("label", "class", "category", "target", "y")
_IDENTIFIER = re.compile(r"(^|[\W_])(id|uuid|guid|key|ref|nr|no|number|index|unnamed)($|[\W_])|^#$")
_ROW_INDEX = re.compile(r"unnamed:? \d+|__index_level_\d+__")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{1,4}}[-/.]\d\d?[-/.]|\d\d?[ -]{_MONTH}[ -]|{_MONTH} \d\d?,? )\d{{1,4}}([ t,].{{0,25}})?"
)


def find_label(sheet: Sheet) -> str:
    named = [sheet.names[key] for key in LABEL_NAMES if key in sheet.names]
    short = [name for name in sheet.names.values() if not _is_text(sheet[name])]
    if len(named) == 1 or "label" in sheet:
        return named[0]
    if len(sheet.names) == 2 and len(short) == 1:
        return short[0]
    raise TransferlabError(
        f"say which column of {sheet.title} is the label, with --label; "
        f"its columns are {listed(sheet.names.values(), 40)}"
    )


def find_task(sheet: Sheet, label: str) -> Task:
    """Numbers are quantities, unless they look like codes for classes."""
    if numeric_share(sheet[label]) < 0.9:
        return "classification"
    values = [max(found.values()) for found in map(readings, sheet[label]) if found]
    distinct = np.unique(values)
    count, span = len(distinct), distinct[-1] - distinct[0]
    numbered = distinct[0] in (0, 1) and span < 1.3 * count and count <= min(50, len(values) / 2)
    scattered = count <= min(10, len(values) / 5) and span > 3 * count
    whole = (distinct == distinct.round()).all()
    return "classification" if count <= 2 or (whole and (numbered or scattered)) else "regression"


def describe_columns(
    target: Sheet, sources: Sequence[Sheet], label: str, task: str, reasons: dict[str, str]
) -> dict[str, Any]:
    """The names of the text, number and category columns, and why the others are left out."""
    found: dict[str, Any] = {"text": [], "numbers": [], "categories": [], "left_out": []}
    for key, name in sorted(target.names.items()):
        if key == name_key(label):
            continue
        holders = [sheet for sheet in (target, *sources) if name in sheet]
        cells = [cell for sheet in holders for cell in sheet[name][:: 1 + len(sheet[name]) // 5000]]
        kind = _kind(cells)
        reason = reasons.get(key) or _useless(name, target[name], kind)
        if reason := reason or _copies_label(target, name, kind, label, task):
            found["left_out"].append({"column": name, "reason": reason})
        else:
            found[kind].append(name)
    extra = {
        key: name for sheet in sources for key, name in sheet.names.items() if name not in target
    }
    found["left_out"] += [
        {"column": name, "reason": "not in the target"} for name in extra.values()
    ]
    if not any(found[kind] for kind in ("text", "numbers", "categories")):
        why = "; ".join(f"{entry['column']!r} is {entry['reason']}" for entry in found["left_out"])
        raise TransferlabError(
            f"{target.title} has no column to learn from besides {label!r}. {why}"
        )
    return found


def _kind(cells: list[Cell]) -> str:
    share = numeric_share(cells)
    # A word among many different numbers is a slip, to be named; among a few ("4+") it is a level.
    if share == 1 or (share >= 0.7 and len(set(cells)) > min(10, len(cells) / 2)):
        return "numbers"
    return "text" if _is_text(cells) else "categories"


def _is_text(cells: list[Cell]) -> bool:
    texts = [text for text in map(tidy, cells[:: 1 + len(cells) // 2000]) if text]
    if not texts:
        return False
    # Chinese and Japanese have no spaces; two characters count as a word.
    words = np.mean([len(t.split()) + len(re.findall("[\u3040-\u9fff]", t)) / 2 for t in texts])
    return bool(words >= 3 or (words >= 1.2 and len(set(texts)) > min(50, len(texts) / 2)))


def _useless(name: str, cells: list[Cell], kind: str) -> str | None:
    keys = [name_key(cell) for cell in cells if not is_missing(cell)]
    if not keys:
        return "empty"
    if len(set(map(name_key, cells))) == 1:
        return "the same in every row"
    if np.mean([bool(_DATE.fullmatch(key)) for key in keys]) > 0.9:
        return "a date"
    unique = len(set(keys)) / len(keys)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    named = bool(_IDENTIFIER.search(spaced)) and not re.search("(number|no|nr).?.of", spaced)
    if kind == "numbers":
        whole = all(re.fullmatch(r"-?\d+", key) for key in keys)
        steps = np.diff(sorted({int(key) for key in keys})) if whole else np.zeros(1)
        counts_rows = unique > 0.95 and len(keys) >= 10 and np.mean(steps == 1) > 0.8
        serial = whole and unique == 1 and len(keys) >= 10 and len(set(map(len, keys))) == 1
        serial = serial and len(keys[0]) >= 5 and keys in (sorted(keys), sorted(keys)[::-1])
        identifies = counts_rows or serial or (whole and named and unique > 0.5)
    else:
        identifies = kind == "categories" and unique > (0.5 if named else 0.9) and len(keys) >= 6
    return "an identifier" if identifies or _ROW_INDEX.fullmatch(name.lower()) else None


def _copies_label(sheet: Sheet, name: str, kind: str, label: str, task: str) -> str | None:
    pairs = [(name_key(a), name_key(b)) for a, b in zip(sheet[name], sheet[label], strict=True)]
    pairs = [(cell, answer) for cell, answer in pairs if answer]
    copied = sum(cell == answer for cell, answer in pairs) > 0.95 * len(pairs)
    if task == "regression" and kind == "numbers":
        both = np.array([read_numbers(sheet, name), read_numbers(sheet, label)])
        both = both[:, ~np.isnan(both).any(axis=0)]
        if both.shape[1] > 3 and both.std(axis=1).all():
            copied |= abs(np.corrcoef(both)[0, 1]) > 0.9999
    elif task == "classification":  # one value for each class, such as its code or its description
        cells, answers = {cell for cell, _ in pairs}, {answer for _, answer in pairs}
        copied |= 1 < len(cells) == len(answers) == len(set(pairs)) < len(pairs) / 2
    return "a copy of the label" if copied else None
