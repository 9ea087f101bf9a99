"""From a user's files to the settings of a study. Reading them here makes errors come at once."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transferlab.comparison import defaults
from transferlab.comparison.defaults import METRICS, MetricName
from transferlab.comparison.testing import read_test_labels
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.user_files.layout import Layout, Task
from transferlab.datasets.user_files.loaders import with_positive
from transferlab.datasets.user_files.names import column_names
from transferlab.errors import TransferlabError, unknown
from transferlab.features.backbones.hub import pin_backbone, reads_text
from transferlab.progress import logger

MARGIN = 0.02


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `compare`. A table may also be a data frame."""

    target: Any = None
    sources: Sequence[Any] = ()
    unlabelled: Any = None
    test: Any = None
    label: str | Sequence[str] | None = None
    task: Task | Sequence[Task] | None = None
    related: Sequence[str] = ()
    source_label: str | None = None
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    positive: str | None = None
    ignore: Sequence[str] = ()
    metric: str | None = None
    backbones: Sequence[str] = ()
    encoding: str | None = None
    seed: int = 0


@dataclass(frozen=True)
class Proposal:
    settings: dict[str, object]
    """As for params.yaml, but for the files' names. No row's content is among them."""
    dataset: Dataset


def propose(request: Request) -> Proposal:
    if request.target is None and request.unlabelled is None:
        raise TransferlabError(
            "give the new data: as --target if some of it has labels, or else as --unlabelled"
        )
    if request.target is None and not request.sources:
        raise TransferlabError(
            "there are no labels to learn from: --unlabelled needs a --source, or a --target"
        )
    if request.target is None and request.time not in (None, "none"):
        raise TransferlabError("--time needs a --target, since it validates on the latest labels")
    if request.source_label and not request.sources:
        raise TransferlabError("--source-label needs a --source")
    if request.target is None and (request.related or request.source_label):
        raise TransferlabError("a related label needs a --target, with some of the wanted labels")
    every = [request.target, *request.sources, request.unlabelled, request.test]
    given = [one for one in every if one is not None]
    for path in given:
        if isinstance(path, Path) and not path.exists():
            raise TransferlabError(f"{path} does not exist")
    are_folders = {isinstance(path, Path) and path.is_dir() for path in given}
    if len(are_folders) > 1:
        raise TransferlabError("the inputs must all be tables, or all be image folders")
    return _for_images(request) if True in are_folders else _for_tables(request)


def _for_tables(request: Request) -> Proposal:
    from transferlab.datasets.user_files.tables import Outlook, read_tables

    layout, dataset = read_tables(
        request.target,
        request.sources,
        unlabelled=request.unlabelled,
        label=request.label,
        task=request.task,
        group=request.group,
        ignore=request.ignore,
        encoding=request.encoding,
        weight=request.weight,
        related=request.related,
        source_label=request.source_label,
        outlook=Outlook(request.time, request.test),
    )
    dataset = with_positive(dataset, request.positive)
    settings = {"kind": "own-table", **layout.for_people()}
    settings |= _shared(request, layout, dataset)
    if layout.columns.images:
        settings |= _backbones_beside_images(request.backbones, dataset)
    elif layout.columns.text:
        settings |= _text_backbones(request.backbones, dataset) | {"features": "words"}
    elif set(request.backbones) - {"none"}:
        raise TransferlabError("--backbone is for text and images, and no column in use is either")
    of_text = {"text_backbone"} if layout.columns.images else {"backbone", "backbones"}
    has_backbone = bool(of_text & set(settings))
    each = {label: dataset.focused_on(label) for label in layout.labels}
    _require_metric(request, each.values())
    found = {
        label: _scoring(request, own)
        | _with_weights(defaults.table_methods(own, has_backbone), own)
        for label, own in each.items()
    }
    first = found.pop(layout.label)
    others = {
        label: {
            key: value
            for key, value in ({"expected_weights": {}} | own).items()
            if key == "metric" or value != first.get(key, {})
        }
        for label, own in found.items()
    }
    return Proposal(settings | first | ({"for_labels": others} if others else {}), dataset)


def _for_images(request: Request) -> Proposal:
    for_tables = (
        request.label,
        request.related,
        request.source_label,
        request.group,
        request.time,
        request.weight,
        request.ignore,
        request.encoding,
    )
    if any(for_tables) or set(column_names(request.task)) - {"classification"}:
        raise TransferlabError(
            "--label, --task, --related, --source-label, --group, --time, --weight, --ignore and "
            "--encoding are for tables, not image folders"
        )
    if "none" in request.backbones:
        raise TransferlabError("--backbone none is for text; images need a backbone")
    from transferlab.datasets.user_files.images import read_images

    dataset = read_images(request.target, request.sources, request.unlabelled)
    dataset = with_positive(dataset, request.positive)
    _require_metric(request, [dataset])
    settings = {
        "kind": "own-images",
        **_scoring(request, dataset),
        **_shared(request, None, dataset),
    }
    names = request.backbones or [defaults.IMAGE_BACKBONE]
    settings |= _backbones(names, dataset)
    settings |= _with_weights(defaults.image_methods(dataset), dataset)
    return Proposal(settings, dataset)


def _require_metric(request: Request, labels: Collection[Dataset]) -> None:
    """Of several labels, it is for those that it suits."""
    if request.metric and not any(_metric(request.metric) in one.target.metrics for one in labels):
        kinds = " and ".join(dict.fromkeys(one.target.kind for one in labels))
        raise TransferlabError(f"--metric {request.metric} does not apply: the labels are {kinds}")


def _scoring(request: Request, dataset: Dataset) -> dict[str, object]:
    target, labels = dataset.target, dataset.labels[dataset.scored]
    metric: str = _metric(request.metric) if request.metric else ""
    metric = metric if metric in target.metrics else target.default_metric(labels)
    # For numbers, a difference that does not matter is a small part of the labels' spread.
    unit = labels.std() if target.metrics[metric].is_distance else 1
    return {"metric": metric, "margin": float(f"{MARGIN * unit:.2g}")}


def _shared(request: Request, layout: Layout | None, dataset: Dataset) -> dict[str, object]:
    if request.test is not None:
        read_test_labels(request.test, layout, dataset)
    found: dict[str, object] = {"repeats": defaults.repeats(dataset), "seeds": [request.seed]}
    optional = {"positive": request.positive, "source_names": _names_of(request.sources)}
    return found | {key: value for key, value in optional.items() if value}


def _names_of(sources: Sequence[Any]) -> list[str]:
    """By as little of their paths as tells them apart, since params.yaml goes into git."""
    paths = [
        one.resolve() if isinstance(one, Path) else Path(f"source {n}")
        for n, one in enumerate(sources, 1)
    ]
    depths = range(1, max((len(path.parts) for path in paths), default=0) + 1)
    names = (["/".join(path.parts[-depth:]) for path in paths] for depth in depths)
    return next((found for found in names if len(set(found)) == len(set(paths))), [])


def _with_weights(methods: defaults.Methods, dataset: Dataset) -> dict[str, object]:
    """With no target there is no blend."""
    expected = defaults.expected_weights(methods, dataset) if len(dataset.labelled) else {}
    return {**({"expected_weights": expected} if expected else {}), "methods": methods}


def _metric(given: str) -> MetricName:
    """However it is spelt: `log-loss`, `LogLoss` or `log loss`."""
    letters = re.sub(r"[\W_]|^roc|^mean(?=.average)", "", given.lower())
    for name in METRICS:
        if name.replace("_", "") == letters:
            return name
    raise TransferlabError(unknown("metric", given, METRICS))


def _backbones(names: Sequence[str], dataset: Dataset) -> dict[str, object]:
    pinned = [
        one.model_dump(exclude_defaults=True) for one in dict.fromkeys(map(pin_backbone, names))
    ]
    chosen: dict[str, object] = (
        {"backbones": pinned} if len(pinned) > 1 else {"backbone": pinned[0]}
    )
    return chosen | {"parts": defaults.parts(dataset)}


def _backbones_beside_images(chosen: Sequence[str], dataset: Dataset) -> dict[str, object]:
    """Each of the chosen ones is for the images, unless it can only read the table's text."""
    if "none" in chosen and not dataset.table.has_text:
        raise TransferlabError("--backbone none is for text; images need a backbone")
    of_text = [
        name for name in chosen if dataset.table.has_text and (name == "none" or reads_text(name))
    ]
    of_images = [name for name in chosen if name not in of_text] or [defaults.IMAGE_BACKBONE]
    if len(set(of_text)) > 1:
        raise TransferlabError(
            "beside images, the text takes one --backbone; several are not ranked"
        )
    text = _text_backbones(of_text, dataset) if dataset.table.has_text else {}
    text = {"text_backbone": text["backbone"]} if "backbone" in text else text
    return _backbones(of_images, dataset) | text


def _text_backbones(chosen: Sequence[str], dataset: Dataset) -> dict[str, object]:
    if "none" in chosen and len(set(chosen)) > 1:
        raise TransferlabError(
            "--backbone none cannot be ranked with others; counts of words are always compared"
        )
    if chosen:
        return {} if "none" in chosen else _backbones(chosen, dataset)
    rows = dataset.labelled if len(dataset.labelled) else dataset.to_predict
    name = defaults.text_backbone([dataset.table.texts[row] for row in rows])
    try:
        return _backbones([name], dataset)
    except TransferlabError as error:
        logger.warning("Going on with counts of words and characters: %s", error)
        return {"backbone_not_fetched": name}
