"""20 Newsgroups (Lang 1995). A task tells two top categories apart; the groups differ by domain."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from transferlab.datasets.archives import read_tar
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.domain_pair import DomainPair
from transferlab.datasets.files import Download
from transferlab.datasets.table import Table

ARCHIVE = Download(
    "20news-bydate.tar.gz",
    (
        "https://ndownloader.figshare.com/files/5975967",
        "http://qwone.com/~jason/20Newsgroups/20news-bydate.tar.gz",
    ),
    "8f1b2514ca22a5ade8fbb9cfa5727df95fa587f4c87b786e15c759fa66d95610",
)
FILES = (ARCHIVE,)

# Task -> for each class, the ends of the names of its groups in each source, and in the target.
TASKS: dict[str, tuple[tuple[str, ...], ...]] = {
    "rec-vs-talk": (
        ("autos motorcycles", "baseball hockey"),
        ("guns politics.misc", "mideast religion.misc"),
    ),
    "rec-vs-sci": (("autos baseball", "motorcycles hockey"), ("med space", "crypt electronics")),
    "sci-vs-talk": (
        ("electronics med", "crypt space"),
        ("politics.misc religion.misc", "guns mideast"),
    ),
    # The target of rec-vs-talk. The first source has its topics, and the others do not.
    "unrelated-sources": (
        ("autos motorcycles", "graphics ms-windows.misc", "med space", "baseball hockey"),
        (
            "guns politics.misc",
            "pc.hardware windows.x",
            "mac.hardware forsale",
            "mideast religion.misc",
        ),
    ),
    # The same target. The second source has its topics the wrong way round.
    "misleading-source": (
        ("autos", "politics.misc", "graphics", "baseball hockey"),
        ("guns", "motorcycles", "pc.hardware", "mideast religion.misc"),
    ),
    # For choosing settings: no target group here is a target group of the tasks above.
    "comp-vs-rec": (("graphics pc.hardware", "mac.hardware"), ("baseball motorcycles", "autos")),
    "comp-vs-sci": (("ms-windows.misc mac.hardware", "graphics"), ("crypt electronics", "med")),
    "comp-vs-talk": (("graphics windows.x", "pc.hardware"), ("guns mideast", "politics.misc")),
    "development-1": (("motorcycles hockey", "autos"), ("crypt space", "med")),
    "development-2": (
        ("electronics space", "med graphics"),
        ("guns religion.misc", "atheism politics.misc"),
    ),
    "development-3": (
        ("graphics ms-windows.misc", "mac.hardware windows.x"),
        ("crypt electronics", "med autos"),
    ),
    "development-4": (
        ("pc.hardware electronics", "mac.hardware forsale"),
        ("ms-windows.misc crypt", "windows.x graphics"),
    ),
    "development-5": (
        ("guns mideast", "politics.misc med"),
        ("religion.misc space", "atheism christian"),
    ),
}

_GROUP_NAME = re.compile(r"\b(?:alt|comp|misc|rec|sci|soc|talk)(?:\.[a-z][a-z0-9-]*)+", re.I)


def load(files: Mapping[str, Path], task: str) -> Dataset:
    with files[ARCHIVE.name].open("rb") as stream:
        posts = read_tar(stream, ARCHIVE.name, r"20news-bydate-(train|test)/([^/]+)/(\d+)")
    rows = [
        (_body(post), label, domain, f"{group}/{number}")
        for label, domains in enumerate(TASKS[task])
        for domain, endings in enumerate(domains)
        for (_, group, number), post in posts.items()
        if any(group.endswith(f".{ending}") for ending in endings.split())
    ]
    texts, labels, numbers, names = map(list, zip(*rows, strict=True))
    table, classes = Table.of(len(rows), texts), task.split("-vs-") if "-vs-" in task else ()
    sources = np.array(numbers)
    is_target = sources == len(TASKS[task][0]) - 1
    return DomainPair(
        table, np.array(labels), is_target, names, class_names=classes, sources=sources
    )


def _body(post: bytes) -> str:
    """The headers and any mention of a group would give the answer away."""
    body = re.split(r"\r?\n\r?\n", post.decode("latin-1"), maxsplit=1)[1:]
    return _GROUP_NAME.sub(" ", "".join(body))
