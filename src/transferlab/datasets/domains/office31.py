"""Office-31 (Saenko et al. 2010): 31 kinds of office objects, from a shop and from two cameras."""

from collections.abc import Mapping
from pathlib import Path

from transferlab.datasets.archives import read_tar
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.domain_set import DomainSet
from transferlab.datasets.files import Download
from transferlab.datasets.table import Table

ARCHIVE = Download(
    "domain_adaptation_images.tar.gz",
    ("https://drive.google.com/uc?id=0B4IapRTv9pJ1WGZVd1VDMmhwdlE",),
    None,
)
FILES = (ARCHIVE,)
DOMAINS = ("amazon", "dslr", "webcam")
NEEDS_BACKBONE = True


def load(files: Mapping[str, Path]) -> Dataset:
    with files[ARCHIVE.name].open("rb") as stream:
        pattern = rf"({'|'.join(DOMAINS)})/images/([^/]+)/([^/]+\.jpg)"
        members = read_tar(stream, ARCHIVE.name, pattern)
    domains, labels, _ = zip(*members, strict=True)
    names = list(map("/".join, members))
    return DomainSet(Table.of(len(members)), labels, domains, names, images=members.values())
