"""Task-wise early stopping (Zhang et al. 2014), with a rule that cannot divide by zero."""

from collections.abc import Sequence
from statistics import median

WINDOW = 3
FLAT = 0.1
RISE = 0.02


def should_stop(training: Sequence[float], validation: Sequence[float]) -> bool:
    """Whether the training loss has flattened and the validation loss has risen.

    Medians over a window keep one noisy check from stopping a task. The paper thresholds a ratio
    of the two trends; here each has its own threshold.
    """
    if len(training) < 2 * WINDOW:
        return False
    now, before = median(training[-WINDOW:]), median(training[-2 * WINDOW : -WINDOW])
    smoothed = [
        median(validation[end - WINDOW : end]) for end in range(WINDOW, len(validation) + 1)
    ]
    flattened = before - now <= FLAT * max(training)
    return flattened and smoothed[-1] > (1 + RISE) * min(smoothed)
