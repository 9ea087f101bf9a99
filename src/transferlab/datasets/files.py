"""How a data set names its files and their origin."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Download:
    """A file on the internet. Addresses are tried in order."""

    name: str
    addresses: tuple[str, ...]
    sha256: str | None


@dataclass(frozen=True)
class Packaged:
    """A file that installs with another Python package."""

    package: str
    member: str

    @property
    def name(self) -> str:
        return self.member.rpartition("/")[2]


@dataclass(frozen=True)
class Local:
    """A user's file or folder, by its path from the study folder."""

    name: str


DataFile = Download | Packaged
