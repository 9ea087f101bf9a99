"""The optimisation loop of every neural method: AdamW, a cosine schedule and checkpoints."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Protocol

import torch
from torch import Tensor, nn

from transferlab.progress import track

WARM_UP_SHARE = 0.03
SECONDS_BETWEEN_CHECKPOINTS = 20.0


class Checkpoints(Protocol):
    def load(self) -> dict[str, Tensor] | None: ...

    def save(self, state: dict[str, Tensor]) -> None: ...


def train(
    model: nn.Module,
    backward: Callable[[int], Tensor],
    steps: int,
    learning_rate: float,
    weight_decay: float,
    seed: int,
    checkpoints: Checkpoints | None = None,
    factors: Mapping[nn.Parameter, float] = {},
    optimiser_type: Callable[..., torch.optim.AdamW] = torch.optim.AdamW,
) -> Tensor:
    """Run `steps` steps, and return what `backward` reported at each: (steps, values).

    `backward(step)` sets the gradients. It must depend only on the step and on the state of
    `model`; a resumed run then ends with the same weights as an unbroken one. `factors` multiply
    the learning rate of some parameters.
    """
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for parameter in parameters:
        decay = weight_decay if parameter.ndim > 1 else 0.0
        groups.setdefault((decay, factors.get(parameter, 1.0)), []).append(parameter)
    optimiser = optimiser_type(
        [
            {"params": members, "weight_decay": decay, "factor": factor}
            for (decay, factor), members in groups.items()
        ],
        fused=True,
    )
    state = checkpoints.load() if checkpoints else None
    reports = _resume(model, optimiser, state) if state else []
    saved = time.monotonic()
    model.train()
    for step in track(range(len(reports), steps), "steps"):
        reseed(seed * 1_000_003 + step, parameters[0].device)
        for group in optimiser.param_groups:
            group["lr"] = learning_rate * group["factor"] * _schedule(step, steps)
        optimiser.zero_grad()
        reports.append(backward(step).detach().reshape(-1).tolist())
        optimiser.step()
        if checkpoints and time.monotonic() - saved >= SECONDS_BETWEEN_CHECKPOINTS:
            checkpoints.save(_snapshot(model, optimiser, reports))
            saved = time.monotonic()
    model.eval()
    return torch.tensor(reports)


def reseed(seed: int, device: torch.device) -> None:
    """As `torch.manual_seed`, which spends long on the devices that are not in use."""
    torch.default_generator.manual_seed(seed)
    if device.type != "cpu":
        torch.get_device_module(device).manual_seed(seed)


def _schedule(step: int, steps: int) -> float:
    warm_up = min(1.0, (step + 1) / (WARM_UP_SHARE * steps))
    return warm_up * (1 + math.cos(math.pi * step / steps)) / 2


def _snapshot(
    model: nn.Module, optimiser: torch.optim.Optimizer, reports: list[list[float]]
) -> dict[str, Tensor]:
    state = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        state |= {f"optimiser/{index}/{name}": tensor for name, tensor in moments.items()}
    return state | {"reports": torch.tensor(reports)}


def _resume(
    model: nn.Module, optimiser: torch.optim.Optimizer, state: dict[str, Tensor]
) -> list[list[float]]:
    model.load_state_dict({name: state[f"model/{name}"] for name in model.state_dict()})
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    moments: dict[int, dict[str, Tensor]] = {}
    for key, tensor in state.items():
        if key.startswith("optimiser/"):
            _, index, name = key.split("/")
            # The fused step walks memory in order, so moments need their parameter's layout.
            laid_out = torch.empty_like(parameters[int(index)]) if tensor.ndim else tensor.clone()
            moments.setdefault(int(index), {})[name] = laid_out.copy_(tensor)
    optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})
    return state["reports"].tolist()
