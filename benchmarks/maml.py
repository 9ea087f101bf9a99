"""MAML's meta-step beside a plain per-task autograd loop, in CPU time.

python benchmarks/maml.py

Both have the same network and tasks. tests/methods/test_maml.py checks that their gradients agree.
"""

import copy
import time

import torch
from torch import nn
from torch.func import functional_call
from torch.nn import functional

from transferlab.methods.fewshot.encoders import maml
from transferlab.methods.fewshot.network import Encoder
from transferlab.methods.networks import channels_last

TASKS, REPEATS = 2, 5


class HeldBatchNorm(nn.BatchNorm2d):
    """Keeps the statistics of its first batch."""

    held = None

    def forward(self, maps):
        if self.held is None:
            self.held = torch.var_mean(maps, dim=(0, 2, 3), correction=0, keepdim=True)
        variance, mean = self.held
        standard = (maps - mean) / torch.sqrt(variance + self.eps)
        return standard * self.weight[:, None, None] + self.bias[:, None, None]


def plain_meta_loss(encoder, images, options):
    """MAML as it is usually written, with autograd for every derivative."""
    losses, labels = [], torch.arange(options.ways)
    for task in images.split(options.ways):
        network = with_held_statistics(encoder)
        network(task[:, 0])
        weights = {name: part.clone() for name, part in encoder.named_parameters()}
        head = images.new_zeros(options.ways, options.dimensions, requires_grad=True)
        for _ in range(options.inner_steps):
            embeddings = functional.normalize(functional_call(network, weights, task[:, 0]))
            loss = functional.cross_entropy(embeddings @ head.T, labels)
            of_head, *gradients = torch.autograd.grad(
                loss, [head, *weights.values()], create_graph=not options.first_order
            )
            head = head - options.head_rate * options.ways * of_head
            weights = {
                name: part - options.inner_rate * gradient
                for (name, part), gradient in zip(weights.items(), gradients, strict=True)
            }
        queries = functional.normalize(functional_call(network, weights, task[:, 1:].flatten(0, 1)))
        query_labels = labels.repeat_interleave(task.shape[1] - 1)
        losses.append(functional.cross_entropy(queries @ head.T, query_labels))
    return torch.stack(losses).mean()


def with_held_statistics(module):
    """A twin that shares the module's parameters."""
    if isinstance(module, nn.BatchNorm2d):
        twin = HeldBatchNorm(module.num_features)
        twin.weight, twin.bias = module.weight, module.bias
        return twin
    twin = copy.copy(module)
    twin._modules = {name: with_held_statistics(part) for name, part in module.named_children()}
    return twin


def our_meta_loss(encoder, images, options):
    return maml.Objective(options, 0).meta_loss(encoder, images)


def meta_gradient(meta_loss, encoder, images, options):
    parts = torch.autograd.grad(meta_loss(encoder, images, options), list(encoder.parameters()))
    return torch.cat([part.flatten() for part in parts])


def compare(options):
    pixels = torch.randint(255, (TASKS * options.ways * options.batch_images, 28, 28))
    seconds = torch.zeros(3, 1 + REPEATS)
    usual = Encoder(28, options.widths, options.dimensions)
    laid_out = copy.deepcopy(usual)
    channels_last(laid_out, "cpu")
    images = (pixels / 255).view(-1, options.batch_images, 1, 28, 28)
    contestants = (plain_meta_loss, usual), (plain_meta_loss, laid_out), (our_meta_loss, laid_out)
    for repeat in range(1 + REPEATS):
        for place, (meta_loss, encoder) in enumerate(contestants):
            started = time.process_time()
            meta_gradient(meta_loss, encoder, images, options)
            seconds[place, repeat] = time.process_time() - started
    plain, plain_laid_out, ours = seconds[:, 1:].median(dim=1).values
    print(
        f"{options.ways:2} ways, {options.inner_steps} inner steps, "
        f"{'first' if options.first_order else 'second'} order: {1000 * ours:.0f} ms, "
        f"{plain / ours:.1f}× the plain loop, {plain_laid_out / ours:.1f}× that with channels last"
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    for ways, steps, first_order in (20, 3, False), (20, 5, False), (5, 5, False), (20, 5, True):
        compare(maml.Options(ways=ways, inner_steps=steps, first_order=first_order, batch_images=2))
