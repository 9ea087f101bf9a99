"""Running part of a network through its own `forward`, which alone knows its masks and pooling."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn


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
