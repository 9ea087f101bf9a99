"""Sparing Python's garbage collector the objects that imports and plans are made of."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_objects() -> Iterator[None]:
    """For a block that makes many objects and little garbage. None is ever looked at again."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
