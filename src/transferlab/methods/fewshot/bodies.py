"""The convolutional part of an encoder. Each gives its layers and how many numbers they put out."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from torch import Tensor, nn

from transferlab.errors import TransferlabError
from transferlab.methods.networks import pooled_blocks

Body = Callable[[int, int, Sequence[int]], tuple[nn.Sequential, int]]


def conv_4(image_size: int, channels: int, widths: Sequence[int]) -> tuple[nn.Sequential, int]:
    """Vinyals et al. 2016. The last block does not pool, which keeps where each stroke lies."""
    side = image_size >> (len(widths) - 1)
    if not side:
        raise TransferlabError(f"{image_size}-pixel images are too small for {len(widths)} blocks")
    *_, before, last = channels, *widths
    layers = *pooled_blocks(channels, widths[:-1]), *_convolution(before, last), nn.ReLU(True)
    return nn.Sequential(*layers), last * side**2


def resnet_12(image_size: int, channels: int, widths: Sequence[int]) -> tuple[nn.Sequential, int]:
    """Oreshkin et al. 2018: residual blocks of three convolutions, and the mean over the image."""
    layers: list[nn.Module] = []
    for before, after in pairwise([channels, *widths]):
        branch = nn.Sequential(
            *_convolution(before, after),
            nn.LeakyReLU(0.1, True),
            *_convolution(after, after),
            nn.LeakyReLU(0.1, True),
            *_convolution(after, after),
        )
        shortcut = nn.Sequential(*_convolution(before, after, kernel=1))
        layers += [Sum(branch, shortcut), nn.MaxPool2d(2, ceil_mode=True), nn.LeakyReLU(0.1)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1)), widths[-1]


BODIES: dict[str, Body] = {"conv-4": conv_4, "resnet-12": resnet_12}


class Sum(nn.Module):
    def __init__(self, branch: nn.Module, shortcut: nn.Module) -> None:
        super().__init__()
        self.branch, self.shortcut = branch, shortcut

    def forward(self, maps: Tensor) -> Tensor:
        total: Tensor = self.branch(maps) + self.shortcut(maps)
        return total


def _convolution(before: int, after: int, kernel: int = 3) -> list[nn.Module]:
    return [
        nn.Conv2d(before, after, kernel, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(after),
    ]
