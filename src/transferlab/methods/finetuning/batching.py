"""Texts and images, each as pieces that a backbone takes in batches."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from transferlab.features.backbones import images, texts
from transferlab.features.pretrained import Pretrained, Takes
from transferlab.features.raw_inputs import RawInputs

# On a processor, a further batch is quicker than padding a window to more than this many times.
MOST_PADDING = 1.5


@dataclass(frozen=True)
class Piece:
    """An image, or a window of a text. A row's vector is the weighted sum of its pieces'."""

    row: int
    weight: float
    key: Hashable
    content: Any


class Reader(ABC):
    def __init__(self, encoder: Any) -> None:
        """It has a frozen copy of the encoder's network, in which no weight takes new memory."""
        frozen = {id(p): nn.Parameter(p.detach(), False) for p in encoder.network.parameters()}
        self.encoder = copy.copy(encoder)
        self.network: nn.Module = copy.deepcopy(encoder.network, frozen)
        self.encoder.network = self.network

    @staticmethod
    def of(backbone: Pretrained, takes: Takes, device: str) -> "Reader":
        return (TextReader if takes == "texts" else ImageReader)(backbone.encoder(takes, device))

    @abstractmethod
    def samples(self) -> list[Piece]:
        """A small batch, to see how the network runs."""

    @abstractmethod
    def batches(self, raw_inputs: RawInputs) -> list[list[Piece]]: ...

    @abstractmethod
    def vectors(self, batch: Sequence[Piece]) -> Tensor: ...

    def vectors_without_content(self, batch: Sequence[Piece]) -> Tensor:
        """As cheaply as can be, where a block is going to be handed its input."""
        return self.vectors(batch)

    def split(self, activations: Tensor, batch: Sequence[Piece]) -> list[Tensor]:
        return list(activations)

    def join(self, activations: list[Tensor]) -> Tensor:
        return pad_sequence(activations, batch_first=True).to(self.encoder.device)


class TextReader(Reader):
    def samples(self) -> list[Piece]:
        return self._pieces(["a card came late : refund", "late"])

    def batches(self, raw_inputs: RawInputs) -> list[list[Piece]]:
        pieces = self._pieces([raw_inputs.items[n].strip() for n in raw_inputs.numbers])
        on_cpu = self.encoder.device == "cpu"
        budget = texts.BATCH_TOKENS_ON_CPU if on_cpu else texts.BATCH_TOKENS_ELSEWHERE
        batches: list[list[Piece]] = []
        for piece in sorted(pieces, key=lambda piece: -len(piece.content)):
            longest = len(batches[-1][0].content) if batches else 0
            is_short = on_cpu and longest > MOST_PADDING * len(piece.content)
            if not batches or is_short or longest * (len(batches[-1]) + 1) > budget:
                batches.append([])
            batches[-1].append(piece)
        return batches

    def vectors(self, batch: Sequence[Piece]) -> Tensor:
        found: Tensor = self.encoder.vectors(self.encoder.padded([p.content for p in batch]))
        return found

    def split(self, activations: Tensor, batch: Sequence[Piece]) -> list[Tensor]:
        return [own[: len(piece.content)] for own, piece in zip(activations, batch, strict=True)]

    def _pieces(self, items: list[str]) -> list[Piece]:
        return [
            Piece(row, self.encoder.own_tokens(window), window.tobytes(), window)
            for row, window in self.encoder.windows(items)
        ]


class ImageReader(Reader):
    """A piece's content is a sequence of images and a place in it, so nothing is decoded early."""

    def samples(self) -> list[Piece]:
        pictures = [Image.linear_gradient("L"), Image.radial_gradient("L")]
        return [Piece(row, 1, row, (pictures, row)) for row in range(len(pictures))]

    def batches(self, raw_inputs: RawInputs) -> list[list[Piece]]:
        size = images.BATCH_ON_CPU if self.encoder.device == "cpu" else images.BATCH_ELSEWHERE
        numbers = np.asarray(raw_inputs.numbers).tolist()
        pieces = [Piece(row, 1, n, (raw_inputs.items, n)) for row, n in enumerate(numbers)]
        return [pieces[start : start + size] for start in range(0, len(pieces), size)]

    def vectors(self, batch: Sequence[Piece]) -> Tensor:
        decoded = [pictures[number] for pictures, number in (piece.content for piece in batch)]
        found: Tensor = self.encoder.vectors(self.encoder.inputs(decoded))
        return found

    def vectors_without_content(self, batch: Sequence[Piece]) -> Tensor:
        found: Tensor = self.encoder.vectors(self._blank)
        return found

    @cached_property
    def _blank(self) -> Any:
        return self.encoder.inputs([Image.new("RGB", (1, 1))])
