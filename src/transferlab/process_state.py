"""Sharing a process with the program that calls transferlab."""

import csv
import os
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any


@contextmanager
def caller_state_kept() -> Iterator[None]:
    """For a public function, as a decorator: it leaves no mark on the caller's random numbers."""
    modules, python_state, cell_limit = len(sys.modules), random.getstate(), csv.field_size_limit()
    torch = _if_imported("torch")
    torch_state = torch and torch.get_rng_state()  # merely building a layer draws from it
    try:
        yield
    finally:
        csv.field_size_limit(cell_limit)
        # Some imports draw from it. Setting it back every time would repeat other threads' draws.
        if len(sys.modules) != modules:
            random.setstate(python_state)
        if torch:
            torch.set_rng_state(torch_state)
        elif torch := _if_imported("torch"):  # it starts at random, and we may have seeded it
            torch.default_generator.seed()


def _if_imported(name: str) -> Any:
    """By `import_module`, which waits if another thread is still importing it."""
    return sys.modules.get(name) and import_module(name)


@cache
def keep_forks_working() -> None:
    """Call it before a library starts OpenMP's threads: a forked child would wait for them forever.

    Such a child gets one thread, as the workers of torch's data loaders do.
    """
    from threadpoolctl import threadpool_limits

    def use_one_thread() -> None:
        threadpool_limits(1, "openmp")
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)

    if sys.platform == "linux":  # only GNU's OpenMP has this fault
        os.register_at_fork(after_in_child=use_one_thread)
