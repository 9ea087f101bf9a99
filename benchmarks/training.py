"""Images a second in pretraining, beside a plain Conv-4 loop, one change at a time.

python benchmarks/training.py
"""

import time

import numpy as np
import torch
from torch import nn

from transferlab.methods.fewshot.encoders import prototypical
from transferlab.methods.fewshot.pretraining import pretrain

STEPS, BATCH = 40, 126


def conv_4(layout, pool_first=False):
    """The usual network and loop. Its batch is ready-made, so it pays nothing for sampling."""
    layers = []
    for channels in (1, 64, 64, 64):
        rest, pool = [nn.BatchNorm2d(64), nn.ReLU()], [nn.MaxPool2d(2)]
        layers += [
            nn.Conv2d(channels, 64, 3, padding=1),
            *(pool + rest if pool_first else rest + pool),
        ]
    model = nn.Sequential(*layers, nn.Flatten()).to(memory_format=layout)
    objective = prototypical.Objective(prototypical.Options(), 0)
    optimiser, batch = torch.optim.AdamW(model.parameters()), torch.rand(BATCH, 1, 28, 28)

    def run(steps):
        for _ in range(steps):
            optimiser.zero_grad()
            objective(model(batch).view(BATCH // 3, 3, -1), None).backward()
            optimiser.step()

    return run


def transferlab(precision):
    images = torch.randint(0, 255, (2000, 28, 28), dtype=torch.uint8)
    data = images, np.arange(2000) // 20, np.arange(100) // 25

    def run(steps):
        options = prototypical.Options(steps=steps, precision=precision)
        pretrain(prototypical.Objective, options, *data, seed=0)

    return run


if __name__ == "__main__":
    torch.set_num_threads(1)
    plain = None
    for name, run in {
        "plain Conv-4": conv_4(torch.contiguous_format),
        "+ channels last (the same model)": conv_4(torch.channels_last),
        "+ pooling before batch-norm (changes the model)": conv_4(torch.channels_last, True),
        "+ 32 first channels and a projection (changes the model)": transferlab("float32"),
        "+ bfloat16 where built in (changes the rounding)": transferlab("auto"),
    }.items():
        run(3)
        started = time.perf_counter()
        run(STEPS)
        rate = STEPS * BATCH / (time.perf_counter() - started)
        plain = plain or rate
        print(f"{name:58}{rate:6.0f} images/s {rate / plain:4.1f}×")
