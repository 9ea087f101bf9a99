"""Reuters-21578 (Lewis). A task tells two top categories apart; sub-categories differ by domain.

The division is ours, since the TrAdaBoost paper does not give its own. A story is `orgs` or
`people` if it has tags of that kind and not of the other, and `places` if it has only place tags
and none is the USA. Its sub-category is its first tag. Sub-categories go, largest first, to the
domain that has fewer stories so far. `places` is thinned evenly to the size of the other classes.
"""

import html
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

import numpy as np

from transferlab.datasets.archives import read_tar
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.domain_pair import DomainPair
from transferlab.datasets.files import Download
from transferlab.datasets.table import Table
from transferlab.datasets.targets.classes import ClassTarget

ARCHIVE = Download(
    "reuters21578.tar.gz",
    (
        "https://kdd.ics.uci.edu/databases/reuters21578/reuters21578.tar.gz",
        "https://archive.ics.uci.edu/ml/machine-learning-databases/reuters21578-mld/reuters21578.tar.gz",
    ),
    "3bae43c9b14e387f76a61b6d82bf98a4fb5d3ef99ef7e7075ff2ccbcf59f9d30",
)
FILES = (ARCHIVE,)
TASKS = ("orgs-vs-people", "orgs-vs-places", "people-vs-places")


@dataclass(frozen=True)
class Article:
    number: str
    markup: str

    def element(self, name: str) -> str:
        match = re.search(f"<{name}>(.*?)</{name}>", self.markup, re.S)
        return match[1] if match else ""

    def tags(self, kind: str) -> list[str]:
        return re.findall("<D>(.*?)</D>", self.element(kind))

    @property
    def text(self) -> str:
        return html.unescape(f"{self.element('TITLE')}\n{self.element('BODY')}")


class Story(NamedTuple):
    category: str
    subcategory: str
    number: str
    text: str


def articles(files: Mapping[str, Path]) -> list[Article]:
    """Those that have a body."""
    with files[ARCHIVE.name].open("rb") as stream:
        parts = read_tar(stream, ARCHIVE.name, r"reut2-(\d+)\.sgm")
    markup = b"".join(parts.values()).decode("latin-1")
    found = re.findall(r'<REUTERS [^>]*NEWID="(\d+)">(.*?)</REUTERS>', markup, re.S)
    return [one for one in starmap(Article, found) if one.element("BODY")]


def load(files: Mapping[str, Path], task: str) -> Dataset:
    stories: dict[str, list[Story]] = {"orgs": [], "people": [], "places": []}
    for story in filter(None, map(_story, articles(files))):
        stories[story.category].append(story)
    wanted = max(len(stories["orgs"]), len(stories["people"]))
    stories["places"] = stories["places"][:: max(1, len(stories["places"]) // wanted)]
    names = task.split("-vs-")
    pair = _pair([stories[name] for name in names])
    return replace(pair, targets=[ClassTarget(pair.target.name, names)])


def _story(article: Article) -> Story | None:
    orgs, people, places = map(article.tags, ("ORGS", "PEOPLE", "PLACES"))
    if orgs and people:
        return None
    if orgs or people:
        return Story(
            "orgs" if orgs else "people", (orgs or people)[0], article.number, article.text
        )
    is_abroad = places and "usa" not in places
    return Story("places", places[0], article.number, article.text) if is_abroad else None


def _pair(classes: list[list[Story]]) -> Dataset:
    is_target: list[bool] = []
    for stories in classes:
        sizes, domain_of = [0, 0], {}
        counted = Counter(story.subcategory for story in stories)
        for name, count in sorted(counted.items(), key=lambda item: (-item[1], item[0])):
            domain_of[name] = sizes[1] < sizes[0]
            sizes[domain_of[name]] += count
        is_target += [domain_of[story.subcategory] for story in stories]
    every = [story for stories in classes for story in stories]
    return DomainPair(
        Table.of(len(every), [story.text for story in every]),
        np.repeat([0, 1], [len(stories) for stories in classes]),
        np.array(is_target),
        [f"{story.category}/{story.subcategory}/{story.number}" for story in every],
    )
