"""Where a backbone's frozen part ends. It is found by watching a run, and never from a name."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import torch
from torch import Tensor, nn

from transferlab.features.pretrained import Pretrained, Takes
from transferlab.methods.finetuning.batching import Piece, Reader
from transferlab.methods.finetuning.options import Blocks
from transferlab.methods.problem import Declined


@dataclass(frozen=True)
class Cut:
    """Its lists name modules, in the order in which they run."""

    frozen_blocks: list[str]
    trained_blocks: list[str]
    trained_modules: list[str]
    """Those blocks and all that follows them, or else the whole network."""
    extras: list[bool] | None
    """If blocks return tuples, which of the further members are tensors."""
    first_token_layers: list[str]
    """If a class token is pooled, most of the last block's work on other tokens is for nothing."""
    can_resume: bool
    """Whether a run can start at the first trained block."""

    def activations(self, reader: Reader, batch: Sequence[Piece]) -> list[Tensor]:
        """What the frozen part makes of each piece."""
        block = reader.network.get_submodule(self.trained_blocks[0])
        return reader.split(input_of(block, partial(reader.vectors, batch)), batch)

    def vectors(
        self, reader: Reader, batch: Sequence[Piece], activations: list[Tensor] | None = None
    ) -> Tensor:
        module = reader.network.get_submodule
        with first_token_only(list(map(module, self.first_token_layers))):
            if activations is None:
                return reader.vectors(batch)
            with (
                skipped(list(map(module, self.frozen_blocks)), self.extras),
                changed_input(module(self.trained_blocks[0]), lambda _: reader.join(activations)),
            ):
                return reader.vectors_without_content(batch)


@lru_cache(maxsize=16)
def find_cut(backbone: Pretrained, takes: Takes, device: str, wanted: Blocks) -> Cut:
    reader = Reader.of(backbone, takes, device)
    calls, extras, expected = _watch(reader)
    blocks = _blocks(reader.network, calls)
    if wanted != "all" and wanted > len(blocks):
        raise Declined(f"{backbone.name} has {len(blocks)} blocks of its own; use `blocks: all`")
    first = 0 if wanted == "all" else len(blocks) - wanted
    order = list(calls)
    plain = Cut(
        blocks[:first],
        blocks[first:],
        [""] if wanted == "all" else order[order.index(blocks[first]) :],
        extras.get(blocks[0]) if blocks else None,
        [],
        False,
    )
    layers = _first_token_layers(reader, blocks[-1]) if blocks else []
    quick = replace(plain, first_token_layers=layers, can_resume=wanted != "all")
    return quick if _agrees(quick, reader, expected) else plain


def _watch(reader: Reader) -> tuple[Counter[str], dict[str, list[bool]], Tensor]:
    """How often each module ran, in order; the extras of those that gave tuples; the vectors."""
    calls, extras = Counter[str](), {}

    def started(name: str, *_: object) -> None:
        calls[name] += 1

    def ended(name: str, module: nn.Module, args: object, outputs: Any) -> None:
        if isinstance(outputs, tuple):
            extras[name] = [isinstance(member, Tensor) for member in outputs[1:]]

    with ExitStack() as stack, torch.no_grad():
        for name, module in reader.network.named_modules():
            stack.enter_context(module.register_forward_pre_hook(partial(started, name)))
            stack.enter_context(module.register_forward_hook(partial(ended, name)))
        return calls, extras, reader.vectors(reader.samples())


def _blocks(network: nn.Module, calls: Counter[str]) -> list[str]:
    """The innermost members of lists of one class that run once, and have several layers."""
    members = {
        f"{name}.{place}"
        for name, stack in network.named_modules()
        if isinstance(stack, nn.ModuleList | nn.Sequential) and len(set(map(type, stack))) == 1
        for place, member in stack.named_children()
        if sum(weights.ndim > 1 for weights in member.parameters()) > 1
    }
    return [
        name
        for name, count in calls.items()
        if count == 1 and name in members and not any(m.startswith(f"{name}.") for m in members)
    ]


def _first_token_layers(reader: Reader, last: str) -> list[str]:
    """The block's linear layers whose outputs have no gradient beyond the first token."""
    block, outputs = reader.network.get_submodule(last), dict[str, Tensor]()

    def note(name: str, layer: nn.Module, args: object, output: Tensor) -> None:
        if output.ndim == 3 and output.requires_grad:
            outputs[name] = output

    with ExitStack() as stack, torch.enable_grad():
        stack.enter_context(changed_input(block, lambda hidden: hidden.detach().requires_grad_()))
        for name, layer in block.named_modules(prefix=last):
            if isinstance(layer, nn.Linear):
                stack.enter_context(layer.register_forward_hook(partial(note, name)))
        total = reader.vectors(reader.samples()[:1]).sum()
    if not (outputs and total.requires_grad):
        return []
    gradients = torch.autograd.grad(total, list(outputs.values()), materialize_grads=True)
    found = zip(outputs, gradients, strict=True)
    return [name for name, gradient in found if gradient.any() and not gradient[:, 1:].any()]


@torch.no_grad()
def _agrees(cut: Cut, reader: Reader, expected: Tensor) -> bool:
    """A network of unusual build may hand its blocks more than the shortcuts allow for."""
    samples = reader.samples()
    try:
        found = cut.vectors(
            reader, samples, cut.activations(reader, samples) if cut.can_resume else None
        )
    except (RuntimeError, ValueError, TypeError, LookupError, AttributeError):
        return False
    return found.shape == expected.shape and torch.allclose(found, expected, atol=1e-4)


class _Reached(Exception):
    pass


def input_of(block: nn.Module, run: Callable[[], object]) -> Tensor:
    """What `run` gives to the block. It goes no further."""

    def stop(hidden: Tensor) -> Tensor:
        raise _Reached(hidden)

    try:
        with torch.no_grad(), changed_input(block, stop):
            run()
    except _Reached as reached:
        hidden: Tensor = reached.args[0]
        return hidden
    raise ValueError("one of its blocks does not always run")


@contextmanager
def changed_input(block: nn.Module, change: Callable[[Tensor], Tensor]) -> Iterator[None]:
    def hook(_: nn.Module, args: tuple[Any, ...], named: dict[str, Any]) -> Any:
        if args:
            return (change(args[0]), *args[1:]), named
        return args, named | {"hidden_states": change(named["hidden_states"])}

    with block.register_forward_pre_hook(hook, with_kwargs=True):
        yield


@contextmanager
def skipped(blocks: Sequence[nn.Module], extras: Sequence[bool] | None) -> Iterator[None]:
    """The blocks hand on what they are given.

    Where a block returns a tuple, `extras` says which of its further members are tensors. Later
    blocks may need those, as T5's need the first one's bias, so the first block then runs.
    """
    further: list[Any] = [None] * len(extras or ())

    def note(_: nn.Module, args: object, outputs: tuple[Any, ...]) -> None:
        further[:] = outputs[1:]

    def hand_on(hidden_states: Tensor, *args: object, **named: object) -> Any:
        return hidden_states if extras is None else (hidden_states, *further)

    with ExitStack() as stack:
        for number, block in enumerate(blocks):
            if number == 0 and any(extras or ()):
                stack.enter_context(block.register_forward_hook(note))
            else:
                stack.enter_context(_running(block, hand_on))
        yield


@contextmanager
def first_token_only(layers: Sequence[nn.Module]) -> Iterator[None]:
    """For layers that treat each token alone, and whose other tokens reach no result."""

    def shortened(forward: Callable[[Tensor], Tensor], tokens: Tensor) -> Tensor:
        return forward(tokens[:, :1]).expand(-1, tokens.shape[1], -1)

    with ExitStack() as stack:
        for layer in layers:
            stack.enter_context(_running(layer, partial(shortened, layer.forward)))
        yield


@contextmanager
def _running(module: nn.Module, forward: Callable[..., Any]) -> Iterator[None]:
    vars(module)["forward"] = forward
    try:
        yield
    finally:
        del vars(module)["forward"]
