"""What `transferlab compare --unlabelled` tells its user to label, and to run after that."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from transferlab.comparison.request import Request
from transferlab.datasets.user_files.names import column_names
from transferlab.report.compare.shift_sentences import NO_RANDOM_SAMPLE

MOST_PATHS = 10


def next_step(
    request: Request, settings: Mapping[str, Any], places: list[int | str], out: Path
) -> list[str]:
    """`places` are the rows' numbers or the images' paths, the most useful first."""
    if not places:
        return []
    new: Path = request.unlabelled
    if new.is_dir():
        target = request.target or _beside(new)
        listed = [f"  {new / str(place)}" for place in places[:MOST_PATHS]]
        rest = [f"  and {more} more in the report"] if (more := len(places) - len(listed)) else []
        lines = ["The images most worth labelling first:", *listed, *rest]
        how = f"Copy each into {target / 'ITS-CLASS'}"
        request = replace(request, target=target)
    else:
        lines = [f"The rows of {new} most worth labelling first: {', '.join(map(str, places))}."]
        how = f"Add them, with their labels, to {request.target}"
        if not request.target:
            how = (
                f"Give them labels in a column {settings['label']!r} there, leaving the rest empty"
            )
            request = replace(request, target=new, unlabelled=None)
        labels = {settings["label"]: settings["task"], **settings.get("more_labels", {})}
        request = replace(request, label=list(labels), task=list(labels.values()))
    every_class = " Each class that you expect needs at least two." * (
        settings.get("task", "classification") == "classification"
    )
    command = _command(request, _beside(out))
    return [*lines, f"{how}.{every_class} Then run:", f"  {command}", NO_RANDOM_SAMPLE]


def _beside(folder: Path) -> Path:
    named = folder.resolve() if folder.name in ("", "..") else folder
    return named.with_name(f"{named.name}-labelled")


def _command(request: Request, out: Path) -> str:
    options: dict[str, Any] = {
        "target": [request.target],
        "source": request.sources,
        "ignore": request.ignore,
        "backbone": request.backbones,
        "label": column_names(request.label),
        "task": column_names(request.task),
        "related": request.related,
        "source-label": [request.source_label],
    }
    for name in (
        "unlabelled",
        "test",
        "group",
        "time",
        "weight",
        "positive",
        "metric",
        "encoding",
    ):
        options[name] = [getattr(request, name)]
    given = [(f"--{name}", str(one)) for name, every in options.items() for one in every if one]
    words = [word for pair in given for word in pair]
    return shlex.join(["transferlab", "compare", *words, "--out", str(out)])
