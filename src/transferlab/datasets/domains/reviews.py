"""Good and bad reviews of four kinds of products (Blitzer, Dredze, Pereira 2007)."""

import html
import re
from collections.abc import Mapping
from pathlib import Path

from transferlab.datasets.archives import read_tar
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.domain_set import DomainSet
from transferlab.datasets.files import Download
from transferlab.datasets.table import Table

ARCHIVE = Download(
    "domain_sentiment_data.tar.gz",
    ("https://www.cs.jhu.edu/~mdredze/datasets/sentiment/domain_sentiment_data.tar.gz",),
    "e65d4dae3f223316a5db426b2c3f7f3667e9b165f03c024cb4875e11af4cd941",
)
FILES = (ARCHIVE,)
DOMAINS = ("books", "dvd", "electronics", "kitchen")
# The files only look like XML. The other fields hold the rating, a title and the reviewer's name.
TEXT = re.compile(r"<review_text>(.*?)</review_text>", re.DOTALL)


def load(files: Mapping[str, Path]) -> Dataset:
    with files[ARCHIVE.name].open("rb") as stream:
        pattern = rf"({'|'.join(DOMAINS)})[^/]*/(positive|negative)\.review"
        members = read_tar(stream, ARCHIVE.name, pattern)
    rows = [
        (html.unescape(text).strip(), label, domain, f"{domain}/{label} {number}")
        for (domain, label), content in members.items()
        for number, text in enumerate(TEXT.findall(content.decode(errors="replace")), 1)
    ]
    texts, labels, domains, names = zip(*rows, strict=True)
    return DomainSet(Table.of(len(rows), list(texts)), labels, domains, names)
