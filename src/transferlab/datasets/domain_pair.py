"""A short way to make the data set of a source and a target domain."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.image_files import ImageFiles
from transferlab.datasets.inputs import ImageInput
from transferlab.datasets.table import Table
from transferlab.datasets.targets.classes import ClassTarget
from transferlab.datasets.targets.number import NumberTarget
from transferlab.datasets.targets.target import Target
from transferlab.errors import TransferlabError


def DomainPair(
    table: Table,
    labels: Sequence[object] | np.ndarray,
    is_target: Sequence[bool] | np.ndarray,
    row_names: Sequence[str] = (),
    numeric: bool = False,
    groups: np.ndarray | None = None,
    test_on_other_groups: bool = False,
    share_a_scale: bool = False,
    notes: Sequence[str] = (),
    images: ImageFiles | Iterable[bytes] | None = None,
    class_names: Sequence[str] = (),
    sources: Sequence[object] | np.ndarray | None = None,
) -> Dataset:
    """Make the data set of one task of a `domains` study.

    Args:
        table: The inputs.
        labels: Each row's class, by any name or number; or its quantity.
        is_target: Whether each row is of the target domain.
        row_names: Where each row comes from, for the report and the kept predictions.
        numeric: Whether the labels are quantities.
        groups: Equal for related rows. By default, those that are copies of one another.
        test_on_other_groups: Draw labels from half of the target's groups, and test on the others.
        share_a_scale: Standardise numbers over both domains' rows, and not by the target's.
        notes: Sentences for the report's account of the protocol.
        images: For a backbone, the bytes of each row's image file, or `ImageFiles.of(paths)`.
        class_names: If `labels` are positions among these.
        sources: If there are several, each row's source by any name or number.

    Example:
        >>> pair = DomainPair(Table.of(3, numbers=np.eye(3)), ["in", "out", "in"], [1, 0, 0])
        >>> pair.target.class_names, pair.source.tolist()
        (['in', 'out'], [1, 2])
    """
    labels, is_target = np.asarray(labels), np.asarray(is_target, bool)
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise TransferlabError("a label is missing or infinite")
    if labels.dtype.kind == "f" and not numeric and (labels % 1).any():
        raise TransferlabError("the labels have fractions, and so are no classes; set numeric=True")
    labelled: tuple[Target, np.ndarray] = (
        NumberTarget("label"),
        labels.astype(float) if numeric else labels,
    )
    if not numeric:
        target, numbered = ClassTarget.of("label", labels)
        names = [class_names[int(n)] for n in np.unique(labels)] if len(class_names) else None
        labelled = replace(target, classes=names or target.classes), numbered
    domains = (~is_target).astype(int)
    if sources is not None and len(sources) != len(is_target):
        raise TransferlabError(f"the data has {len(is_target)} rows, but not as many sources")
    if sources is not None:
        domains[~is_target] += np.unique(np.asarray(sources)[~is_target], return_inverse=True)[1]
    if images is not None:
        table = table.beside(ImageInput(ImageFiles.given(images)))
    return replace(
        Dataset.of(table, [labelled], domains, groups, row_names),
        test_on_other_groups=test_on_other_groups,
        share_a_scale=share_a_scale,
        notes=list(notes),
    )
