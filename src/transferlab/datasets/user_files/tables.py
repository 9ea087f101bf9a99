"""A user's target, source and unlabelled tables as one data set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from transferlab.datasets.dataset import Dataset, Places
from transferlab.datasets.targets.classes import ClassTarget, possible_classes
from transferlab.datasets.targets.number import NumberTarget
from transferlab.datasets.user_files import words
from transferlab.datasets.user_files.checks import checked
from transferlab.datasets.user_files.columns import describe_columns
from transferlab.datasets.user_files.conventions import notations_of
from transferlab.datasets.user_files.conversion import table_of
from transferlab.datasets.user_files.dependence import SWITCHED_OFF, Dependence, find_dependence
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
from transferlab.datasets.user_files.names import listed, match_keys, name_key
from transferlab.datasets.user_files.new_rows import as_new, read_weights
from transferlab.datasets.user_files.repeats import related_rows
from transferlab.datasets.user_files.sheet import Given, Sheet, read_sheet, title_of
from transferlab.datasets.user_files.times import clock_of, read_times
from transferlab.datasets.user_files.unlabelled import lacking_columns, without_label
from transferlab.datasets.user_files.values import PLAIN, in_other_units, readings_of, usual_unit
from transferlab.errors import TransferlabError


@dataclass(frozen=True)
class Outlook:
    """Asks that the rows' time and groups be told from the files, as `compare` does."""

    time: str | None = None
    test: Given | None = None
    """Only its times and groups are looked at."""


def read_tables(
    target: Given | None,
    sources: Sequence[Given] = (),
    *,
    unlabelled: Given | None = None,
    label: str | None = None,
    task: Task | None = None,
    group: str | None = None,
    ignore: Sequence[str] = (),
    encoding: str | None = None,
    titles: Sequence[str] = (),
    weight: str | None = None,
    outlook: Outlook | None = None,
) -> tuple[Layout, Dataset]:
    """Read tables as `compare` does, working out whatever is not given.

    Args:
        target: The new data that has labels: a path, a data frame or a dictionary of lists. With
            none, the first source says what the columns are.
        sources: The old data.
        unlabelled: New data whose labels, if it has any, are not read.
        label, task, group, ignore, encoding, weight: The options of `compare` with these names.
        titles: What messages call the tables that are given, in the order above.
        outlook: Without it, rows have no time, and no group but the one that is given.

    Returns:
        The decisions that were made, and the rows of all the tables in that order.

    Example:
        >>> rows = {"price": ["$1,200", "$950", "$80", "$15"], "label": ["a", "a", "b", "b"]}
        >>> layout, dataset = read_tables(rows)
        >>> layout.columns.numbers, dataset.table.numbers[:2, 0].tolist()
        (['price'], [1200.0, 950.0])
    """
    (given, title), *others = _with_titles(target, sources, unlabelled, titles)
    # Not `y`: a Y for yes in the first row would pass for the header.
    expected = [label] if label else sorted(set(words.LABELS) - {"y"})
    sheets = [first := read_sheet(given, expected, title, encoding=encoding)]
    label = label or find_label(first)
    first.require(label, *([weight] if weight else []))
    label = first.names[name_key(label)]
    names = list(first.names.values())
    sheets += [
        read_sheet(g, names, title, encoding=encoding)
        for g, title in others[: len(sources) - (target is None)]
    ]
    names.remove(label)
    new = (
        []
        if unlabelled is None
        else [read_sheet(unlabelled, names, others[-1][1], encoding=encoding)]
    )
    _require_rows([*sheets, *new])
    first.require(*(name for name in ignore if not any(name in sheet for sheet in new)))
    for sheet in sheets:
        sheet.require(label)
    if target is not None and first[label].empty.all():
        raise TransferlabError(
            f"column {label!r} of {first.title} is empty. If none of the new data is labelled, "
            "give it as --unlabelled, with a --source."
        )
    task = task or find_task(first, label)
    reasons = lacking_columns(new[0], first, label) if target is None else {}
    reasons |= {name_key(name): "named in --ignore" for name in ignore}
    dependence = Dependence({"group": group}, [group] if group else [])
    if outlook and target is not None:
        later = (
            []
            if outlook.test is None
            else [
                read_sheet(
                    outlook.test, names, title_of(outlook.test, "the test data"), encoding=encoding
                )
            ]
        )
        dependence = find_dependence(sheets, [*new, *later], label, group, outlook.time)
    elif outlook and name_key(group or "") == SWITCHED_OFF and SWITCHED_OFF not in first:
        dependence = Dependence()
    first.require(*dependence.identifiers)
    reasons |= {name_key(name): "the group" for name in dependence.identifiers}
    reasons |= {name_key(weight): "the rows' weight"} if weight else {}
    role = f"the {'first ' * (len(sources) > 1)}source" if target is None else "the target"
    extra = {k: n for sheet in (*sheets, *new) for k, n in sheet.names.items() if n not in first}
    absent = dict.fromkeys(extra.values(), f"not in {role}")
    columns = describe_columns(sheets, label, task, reasons, absent, new)
    if target is None:  # rows to predict will come from where the unlabelled ones did
        columns = columns.model_copy(update={"code_page": new[0].code_page or first.code_page})
    group = dependence.settings.get("group")
    if dependence.settings.get("interpolates") and group in columns.numbers:  # they are codes
        numbers = [name for name in columns.numbers if name != group]
        notations = {name: one for name, one in columns.notations.items() if name != group}
        changes = {
            "numbers": numbers,
            "notations": notations,
            "categories": [*columns.categories, group],
        }
        columns = columns.model_copy(update=changes)
    given = {"label": label, "task": task, "encoding": encoding, "weight": weight}
    layout = Layout(**given, **dependence.settings, columns=columns)
    new = [_unlabelled(unlabelled, sheet.title, layout) for sheet in new]
    return layout, _read_sheets(sheets, new, layout, target is not None)


def read_with_layout(
    target: Given | None,
    sources: Sequence[Given],
    layout: Layout,
    titles: Sequence[str] = (),
    unlabelled: Given | None = None,
) -> Dataset:
    """`titles` are what messages and reports call each table that is given, in that order."""
    tables, titles = zip(*_with_titles(target, sources, unlabelled, titles), strict=True)
    expected = [layout.label, *layout.columns.used]
    sheets = [
        read_sheet(given, expected, title, encoding=layout.encoding, are_known=True)
        for given, title in zip(tables[: len(sources) + (target is not None)], titles, strict=False)
    ]
    new = [] if unlabelled is None else [_unlabelled(unlabelled, titles[-1], layout)]
    _require_rows([*sheets, *new])
    return _read_sheets(sheets, new, layout, target is not None)


def _unlabelled(given: Given, title: str, layout: Layout) -> Sheet:
    """Its rows are those that `predict` would take."""
    columns, encoding = layout.columns, layout.encoding
    sheet = read_sheet(
        given, columns.used, title, encoding=encoding, are_known=True, to_predict=columns
    )
    return without_label(sheet, layout.label)


def _with_titles(
    target: Given | None, sources: Sequence[Given], unlabelled: Given | None, titles: Sequence[str]
) -> list[tuple[Given, str]]:
    roles = {"the target": target}
    roles |= {f"source {number}": source for number, source in enumerate(sources, 1)}
    roles |= {"the unlabelled data": unlabelled}
    found = [(given, title_of(given, role)) for role, given in roles.items() if given is not None]
    return [(given, titles[n] if titles else usual) for n, (given, usual) in enumerate(found)]


def _require_rows(sheets: Sequence[Sheet]) -> None:
    for sheet in sheets:
        if not len(sheet):
            raise TransferlabError(f"{sheet.title} has a header but no rows")


def _read_sheets(
    labelled: Sequence[Sheet], new: Sequence[Sheet], layout: Layout, has_target: bool
) -> Dataset:
    """`new` holds the unlabelled table, if there is one. It is held to what `predict` asks."""
    whole, columns, first = [*labelled, *new], layout.columns, labelled[0]
    first.require(*columns.used)
    labelled = [
        replace(
            sheet.only([layout.label, *columns.used]),
            has_other_code_page=sheet.code_page != first.code_page,
        )
        for sheet in labelled
    ]
    quantities = [*columns.numbers, *[layout.label] * (layout.task == "regression")]
    notations = notations_of(labelled, quantities, columns.notations)
    clock = clock_of(whole[: len(labelled)], layout.time) if layout.time else None
    columns = columns.model_copy(update={"notations": notations, "clock": clock})
    layout = layout.model_copy(update={"columns": columns})
    as_first = columns.model_copy(update={"code_page": first.code_page})
    sheets = [*labelled, *(as_new(sheet, as_first) for sheet in new)]
    table = table_of(sheets, columns)
    notices = [notice for sheet in labelled[1:] for notice in _differences(sheet, layout)]
    domains = np.repeat(np.arange(len(labelled)) + (not has_target), list(map(len, labelled)))
    labels, has_label, class_names = _labels(labelled, layout, domains == 0, notices)
    target = ClassTarget(layout.label, class_names) if class_names else NumberTarget(layout.label)
    sizes, known = list(map(len, sheets)), len(labels)
    places = Places(
        [sheet.title for sheet in sheets],
        np.repeat(np.arange(len(sheets)), sizes),
        np.concatenate([sheet.row_numbers for sheet in sheets]),
    )
    labels, further = np.where(has_label, labels, target.missing), (0, len(table) - known)
    ungrouped = layout.model_copy(update={"group": None})
    if layout.weight:
        first.require(layout.weight)
    numbers = np.pad(np.where(has_label, labels, np.nan), further, constant_values=np.nan)
    dataset = Dataset(
        table,
        [target],
        [np.pad(labels, further, constant_values=target.missing)],
        np.pad(domains, further),
        related_rows(table, whole, layout, numbers),
        places,
        np.concatenate([read_times(sheet, clock) for sheet in whole]) if clock else None,
        np.concatenate([read_weights(sheet, layout) for sheet in whole]) if layout.weight else None,
        related_rows(table, whole, ungrouped, numbers)
        if layout.group and layout.interpolates
        else None,
        fixed_rows={"to predict": np.arange(known, len(table))},
        columns=columns,
        notices=[*dict.fromkeys(notice for sheet in sheets for notice in sheet.notices), *notices],
    )
    return checked(dataset, f"column {layout.label!r} of {sheets[0].title}")


def _differences(source: Sheet, layout: Layout) -> list[str]:
    names = layout.columns.used
    if len(absent := [name for name in names if name not in source]) == len(names):
        raise TransferlabError(
            f"{source.title} has none of the columns {listed(names)}; "
            f"its columns are {listed(source.names.values())}"
        )
    notices = [f"{source.title} lacks {listed(absent)}, which count as empty there."] * bool(absent)
    for name, notation in layout.columns.notations.items():
        if name in source and notation.unit:
            found = readings_of(source, name, notation)
            others = in_other_units(found, notation.unit, name, source.has_other_code_page)
            if usual_unit(found) and len(others) > found.count / 2:
                notices.append(
                    f"{source.title}: {name!r} is not in the target's unit ({notation.unit}), and "
                    "is not converted."
                )
    return notices


def _possible_in_target(
    sheets: Sequence[Sheet], names: list[str], layout: Layout, notices: list[str]
) -> list[str]:
    def sizes(sheet: Sheet) -> np.ndarray:
        found = read_classes(sheet, layout.label, names, layout.classes)
        return np.bincount(found.values[found.has_label], minlength=len(names))

    if len(names) == len(class_names_of(sheets[0], layout.label, layout.classes)):
        return names
    own, old = sizes(sheets[0]), np.sum(list(map(sizes, sheets[1:])), axis=0)
    kept = possible_classes(own, old)
    if unseen := np.array(names)[kept & (own == 0)].tolist():
        notices.append(
            f"No label is {listed(unseen)}, which may be chance, so those are learnt from the "
            "source. If one is a class of the target by another name, `classes` in params.yaml "
            "maps it."
        )
    return list(np.array(names)[kept].tolist())


def _labels(
    sheets: Sequence[Sheet], layout: Layout, is_target: np.ndarray, notices: list[str]
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    label, names = layout.label, list[str]()
    if layout.task == "regression":
        notation = layout.columns.notations.get(label, PLAIN)
        parts = [read_quantities(sheet, label, notation) for sheet in sheets]
    else:
        for sheet in sheets:
            known, own = list(map(class_key, names)), class_names_of(sheet, label, layout.classes)
            keys = match_keys(map(class_key, own), known)
            names += [name for name, key in zip(own, keys, strict=True) if key not in known]
        if is_target.any():
            names = _possible_in_target(sheets, names, layout, notices)
        names.sort(key=class_key)
        parts = [read_classes(sheet, label, names, layout.classes) for sheet in sheets]
    values = np.concatenate([part.values for part in parts])
    is_filled = np.concatenate([part.has_label for part in parts])
    has_label = is_filled & (values != UNKNOWN_CLASS) if names else is_filled
    if not has_label[: len(sheets[0])].any():
        raise TransferlabError(f"column {label!r} of {sheets[0].title} is empty")
    if count := int((~is_filled & ~is_target).sum()):
        notices.append(f"{count} source rows have no label, and are not used.")
    if count := int((is_filled & ~has_label).sum()):
        known = list(map(class_key, names))
        others = (n for sheet in sheets[1:] for n in class_names_of(sheet, label, layout.classes))
        strangers = sorted(set(match_keys(map(class_key, others), known)) - set(known))
        notices.append(
            f"{count} source rows are not used, since the labels show that the target lacks their "
            f"class: {listed(strangers)}. The target has {listed(names)}; `classes` in "
            "params.yaml maps one name to another."
        )
    if len(sheets) > 1 and not has_label[~is_target].any():
        raise TransferlabError(f"no source row has a usable label. {notices[-1]}")
    if count := int((is_target & ~has_label).sum()):
        notices.append(f"{count} target rows have no label, and serve as unlabelled data.")
    return values, has_label, names
