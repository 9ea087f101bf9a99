"""A user's target and source tables as one set of examples."""

from collections.abc import Sequence

import numpy as np

from transferlab.datasets.table import Table
from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.columns import describe_columns
from transferlab.datasets.user_files.conversion import table_of
from transferlab.datasets.user_files.examples import Examples, check_examples
from transferlab.datasets.user_files.labels import (
    UNKNOWN_CLASS,
    class_key,
    class_names_of,
    find_label,
    find_task,
    read_classes,
    read_quantities,
)
from transferlab.datasets.user_files.layout import Layout, Task
from transferlab.datasets.user_files.names import listed, name_key
from transferlab.datasets.user_files.number_columns import PLAIN, other_unit
from transferlab.datasets.user_files.repeats import related_rows
from transferlab.datasets.user_files.sheet import Given, Sheet, read_sheet, title_of
from transferlab.errors import TransferlabError


def read_tables(
    target: Given,
    sources: Sequence[Given] = (),
    *,
    label: str | None = None,
    task: Task | None = None,
    group: str | None = None,
    ignore: Sequence[str] = (),
    encoding: str | None = None,
) -> tuple[Layout, Table, Examples]:
    """Works out what is not given, and reads the tables by that layout."""
    titles = _titles(target, sources)
    # Not `y`: a Y for yes in the first row would pass for the header.
    expected = [label] if label else sorted(set(words.LABELS) - {"y"})
    sheets = [first := read_sheet(target, expected, titles[0], encoding=encoding)]
    label = label or find_label(first)
    first.require(label, *ignore, *([group] if group else []))
    for source, title in zip(sources, titles[1:], strict=True):
        sheets.append(read_sheet(source, first.names.values(), title, encoding=encoding))
        sheets[-1].require(label)
    _require_rows(sheets)
    label = first.names[name_key(label)]
    task = task or find_task(first, label)
    reasons = {name_key(name): "named in --ignore" for name in ignore}
    reasons |= {name_key(group): "the group"} if group else {}
    columns = describe_columns(sheets, label, task, reasons)
    layout = Layout(label=label, task=task, group=group, encoding=encoding, columns=columns)
    return layout, *_read_sheets(sheets, layout)


def read_with_layout(
    target: Given, sources: Sequence[Given], layout: Layout, titles: Sequence[str] | None = None
) -> tuple[Table, Examples]:
    """`titles` are what messages and reports call the target and each source."""
    expected = [layout.label, *layout.columns.used]
    sheets = [
        read_sheet(given, expected, title, encoding=layout.encoding, are_known=True)
        for given, title in zip([target, *sources], titles or _titles(target, sources), strict=True)
    ]
    _require_rows(sheets)
    return _read_sheets(sheets, layout)


def _titles(target: Given, sources: Sequence[Given]) -> list[str]:
    others = (title_of(source, f"source {number}") for number, source in enumerate(sources, 1))
    return [title_of(target, "the target"), *others]


def _require_rows(sheets: Sequence[Sheet]) -> None:
    for sheet in sheets:
        if not len(sheet):
            raise TransferlabError(f"{sheet.title} has a header but no rows")


def _read_sheets(sheets: Sequence[Sheet], layout: Layout) -> tuple[Table, Examples]:
    table = table_of(sheets, layout.columns)
    notices = [notice for sheet in sheets[1:] for notice in _differences(sheet, layout)]
    domains = np.repeat(np.arange(len(sheets)), list(map(len, sheets)))
    labels, has_label, class_names = _labels(sheets, layout, domains == 0, notices)
    examples = Examples(
        labels,
        has_label,
        domains,
        related_rows(table, sheets, layout),
        class_names,
        [sheet.title for sheet in sheets],
        np.concatenate([sheet.row_numbers for sheet in sheets]),
        [*dict.fromkeys(notice for sheet in sheets for notice in sheet.notices), *notices],
    )
    check_examples(examples, f"column {layout.label!r} of {sheets[0].title}", "rows")
    return table, examples


def _differences(source: Sheet, layout: Layout) -> list[str]:
    names = layout.columns.used
    if len(absent := [name for name in names if name not in source]) == len(names):
        raise TransferlabError(
            f"{source.title} has none of the columns {listed(names)}; "
            f"its columns are {listed(source.names.values())}"
        )
    notices = [f"{source.title} lacks {listed(absent)}, which count as empty there."] * bool(absent)
    return notices + [
        f"{source.title}: {name!r} is not in the target's unit ({notation.unit}), and is not "
        "converted."
        for name, notation in layout.columns.notations.items()
        if name in source and other_unit(source, name, notation) is not None
    ]


def _labels(
    sheets: Sequence[Sheet], layout: Layout, is_target: np.ndarray, notices: list[str]
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    label, names = layout.label, []
    if layout.task == "regression":
        notation = layout.columns.notations.get(label, PLAIN)
        parts = [read_quantities(sheet, label, notation) for sheet in sheets]
    else:
        names = class_names_of(sheets[0], label, layout.classes)
        parts = [read_classes(sheet, label, names, layout.classes) for sheet in sheets]
    values = np.concatenate([part.values for part in parts])
    is_filled = np.concatenate([part.has_label for part in parts])
    has_label = is_filled & (values != UNKNOWN_CLASS) if names else is_filled
    if not has_label[is_target].any():
        raise TransferlabError(f"column {label!r} of {sheets[0].title} is empty")
    if count := int((~is_filled & ~is_target).sum()):
        notices.append(f"{count} source rows have no label, and are not used.")
    if count := int((is_filled & ~has_label).sum()):
        known = set(map(class_key, names))
        others = (class_names_of(sheet, label, layout.classes) for sheet in sheets[1:])
        strangers = sorted({class_key(name) for found in others for name in found} - known)
        notices.append(
            f"{count} source rows are not used, since the target has no row of their class: "
            f"{listed(strangers)}. The target has {listed(names)}; `classes` in params.yaml maps "
            "one name to another."
        )
    if len(sheets) > 1 and not has_label[~is_target].any():
        raise TransferlabError(f"no source row has a usable label. {notices[-1]}")
    if count := int((is_target & ~has_label).sum()):
        notices.append(f"{count} target rows have no label, and serve as unlabelled data.")
    return values, has_label, names
