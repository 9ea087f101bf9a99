"""`transferlab.compare`: the command's comparison, in the caller's process and with no files."""

import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, get_args

import numpy as np

from transferlab.comparison.request import Request, propose
from transferlab.comparison.result import Result
from transferlab.datasets.user_files.layout import Task
from transferlab.datasets.user_files.names import column_name, column_names
from transferlab.errors import TransferlabError, unknown
from transferlab.plug_ins import importable
from transferlab.process_state import caller_state_kept
from transferlab.progress import shown
from transferlab.studies.compare.in_process import run_in_process
from transferlab.studies.compare.settings import ImageComparison, TableComparison
from transferlab.validation import validate

Name = str | os.PathLike[str]


@caller_state_kept()
def compare(
    target: Any = None,
    source: Any = None,
    *,
    unlabelled: Any = None,
    label: str | int | None = None,
    task: Task | None = None,
    group: str | int | None = None,
    ignore: str | int | Iterable[str | int] | None = None,
    metric: str | None = None,
    test: Any = None,
    backbone: Name | Iterable[Name] | None = None,
    encoding: str | None = None,
    methods: Mapping[str, Mapping[str, object] | None] | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Result:
    """Say whether `source` helps to predict `label` in `target`, and fit the best model.

    With no `target`, adapt a model of `source` to `unlabelled`; its score there is then unknown.

    `target`, `source`, `unlabelled` and `test` are data frames, or the paths of tables or image
    folders. `source` and `backbone` may be lists. `methods` replaces the default ones, written as
    in params.yaml. The other arguments are the options of `transferlab compare`, which gives the
    same answer.
    """
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**31:
        raise TransferlabError(f"seed must be a whole number from 0 to 2**31 - 1, not {seed!r}")
    is_list = isinstance(source, list | tuple) and not any(isinstance(s, dict) for s in source)
    sources = [] if source is None else source if is_list else [source]
    if task not in (None, *get_args(Task)):
        raise TransferlabError(unknown("task", task, get_args(Task)))
    request = Request(
        target=_as_given(target),
        sources=list(map(_as_given, sources)),
        unlabelled=_as_given(unlabelled),
        test=_as_given(test),
        label=None if label is None else column_name(label),
        task=task,
        group=None if group is None else column_name(group),
        ignore=column_names(ignore),
        metric=metric,
        backbones=_names(backbone),
        encoding=encoding,
        seed=int(seed),
    )
    # Plug-ins in the working directory's `methods/` can be named, as in a study folder.
    with shown(progress), importable(Path.cwd()) if methods else nullcontext():
        proposal = propose(request)
        settings = proposal.settings | {"sources": ["source"] * len(sources)}
        settings |= {n: n for n in ("target", "unlabelled") if getattr(request, n) is not None}
        if methods is not None:
            settings["methods"] = {name: dict(entry or {}) for name, entry in methods.items()}
        study = validate(ImageComparison if proposal.pictures else TableComparison, settings, "")
        return run_in_process(study, proposal, request)


def _as_given(given: Any) -> Any:
    return Path(given).expanduser() if isinstance(given, str | os.PathLike) else given


def _names(given: Any) -> list[str]:
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    names = [] if given is None else list(given) if is_list else [given]
    if not all(isinstance(name, str | os.PathLike) for name in names):
        raise TransferlabError("a backbone is given by its name or its folder, or a list of them")
    return list(map(os.fspath, names))
