"""Progress as occasional whole lines, which stay readable when jobs run side by side."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")

logger = logging.getLogger("transferlab.progress")
SECONDS_BETWEEN_LINES = 15.0


def track(items: Sequence[Item], unit: str) -> Iterator[Item]:
    """Yield `items`, logging how far the loop has come."""
    started = reported = time.monotonic()
    for done, item in enumerate(items):
        now = time.monotonic()
        if done and now - reported >= SECONDS_BETWEEN_LINES:
            left = (now - started) / done * (len(items) - done)
            logger.info("%d/%d %s, about %.0f s left", done, len(items), unit, left)
            reported = now
        yield item


@contextmanager
def shown(wanted: bool) -> Iterator[None]:
    """Within the block, progress goes to standard error."""
    handler, level = logging.StreamHandler(), logger.level
    if wanted:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
