"""The features that a method can run on, by the name that stands before its `+`."""

from dataclasses import dataclass
from typing import Literal

Tokens = Literal["words", "characters", "none"]
Vectors = Literal["embedding", "pixels", "backbone", "source"]


@dataclass(frozen=True)
class FeatureKind:
    tokens: Tokens
    """What is counted in a table's text. Its other columns are always used."""
    vectors: Vectors | None = None

    @property
    def is_pretrained(self) -> bool:
        return self.vectors in ("embedding", "backbone")


TABLE_FEATURES = {
    "words": FeatureKind("words"),
    "characters": FeatureKind("characters"),
    "embedding": FeatureKind("none", "embedding"),
    "combined": FeatureKind("characters", "embedding"),
}
IMAGE_FEATURES = {
    "pixels": FeatureKind("none", "pixels"),
    "backbone": FeatureKind("none", "backbone"),
    "source": FeatureKind("none", "source"),
}
FEATURES = TABLE_FEATURES | IMAGE_FEATURES
