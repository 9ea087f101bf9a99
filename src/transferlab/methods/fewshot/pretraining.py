"""Training an encoder with any of the objectives in `encoders/`."""

from collections.abc import Callable
from functools import partial
from typing import Protocol, TypeVar, runtime_checkable

import numpy as np
import torch
from torch import Tensor, nn

from transferlab.errors import TransferlabError
from transferlab.methods.fewshot.batches import Batches
from transferlab.methods.fewshot.network import Encoder
from transferlab.methods.fewshot.options import EncoderOptions
from transferlab.methods.muon import Muon
from transferlab.methods.networks import channels_last, mixed_precision
from transferlab.methods.training import Checkpoints, reseed, train

Options = TypeVar("Options", bound=EncoderOptions)


@runtime_checkable
class MetaObjective(Protocol):
    """An objective that runs the encoder itself, on (classes, images of each, channels, ...)."""

    def meta_loss(self, encoder: nn.Module, images: Tensor) -> Tensor: ...


Objective = Callable[[Tensor, Tensor], Tensor] | MetaObjective
"""As a rule, from embeddings (classes, images of each, dimensions) and their classes to a loss.

Its attributes that are torch's layers or parameters are trained with the encoder.
"""


@runtime_checkable
class LearnedSimilarity(Protocol):
    """An objective that offers classifiers a similarity of its own."""

    def difference_weights(self) -> Tensor: ...


def pretrain(
    objective_type: Callable[[Options, int], Objective],
    options: Options,
    images: Tensor,
    labels: np.ndarray,
    class_groups: np.ndarray,
    seed: int,
    start: dict[str, Tensor] | None = None,
    checkpoints: Checkpoints | None = None,
) -> tuple[Encoder, Objective, Tensor]:
    """The encoder, its objective and the loss at each step. `images` are bytes, on the device."""
    reseed(seed, images.device)
    # A continued encoder must not meet the same batches again.
    batches = Batches(images, labels, class_groups, options, seed + (2**31 if start else 0))
    encoder = Encoder(
        images.shape[1],
        options.widths,
        options.dimensions,
        options.network,
        batches.channels,
        batches.photos,
        batches.orientations if options.turned_views else 1,
    )
    objective = objective_type(options, batches.classes)
    if start:
        encoder.load_state_dict(start)
    model = nn.ModuleDict({"encoder": encoder, "objective": _trained_parts(objective)})
    channels_last(model, str(images.device))

    def backward(step: int) -> Tensor:
        batch, classes = batches.draw(step)
        if isinstance(objective, MetaObjective):
            loss = objective.meta_loss(encoder, batch.unflatten(0, (len(classes), -1)))
        else:
            with mixed_precision(options.precision, images.device):
                embeddings = encoder(batch)
            loss = objective(embeddings.float().unflatten(0, (len(classes), -1)), classes)
        if not loss.isfinite():
            raise TransferlabError(f"the loss is {loss.item()} at step {step}; lower learning_rate")
        loss.backward()
        return loss

    # The first layer reads pixels and the objective's layers are heads: Muon suits neither.
    matrices = [weights for weights in encoder.parameters() if weights.ndim > 1][1:]
    losses = train(
        model,
        backward,
        options.steps,
        options.learning_rate,
        options.weight_decay,
        seed,
        checkpoints,
        optimiser_type=partial(Muon, matrices)
        if options.optimiser == "muon"
        else torch.optim.AdamW,
    )
    return encoder, objective, losses[:, 0]


def _trained_parts(objective: Objective) -> nn.Module:
    """Ours are no torch modules themselves, so that planning can import their files."""
    if isinstance(objective, nn.Module):
        return objective
    parts = nn.Module()
    for name, part in vars(objective).items():
        setattr(parts, name, part)
    return parts
