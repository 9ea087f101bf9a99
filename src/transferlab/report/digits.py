"""How many digits a figure is shown with, whatever its unit."""

import math
from collections.abc import Iterable

USUAL_DECIMALS = 3


def decimals_for(figures: Iterable[float], spreads: Iterable[float] = ()) -> int:
    """Three or four digits of the largest figure, and one more if a spread would read as 0."""
    largest = max((abs(figure) for figure in figures if math.isfinite(figure)), default=0)
    decimals = max(0, USUAL_DECIMALS - _power(largest) - (0 < largest < 1))
    return decimals + any(spread and not round(spread, decimals) for spread in spreads)


def spread_text(spread: float, decimals: int) -> str:
    """With as many more decimals as it takes not to read as 0."""
    return f"{spread:.{decimals if round(spread, decimals) else -_power(spread)}f}"


def figure_text(figure: float, sign: str = "") -> str:
    return f"{figure:{sign}.{decimals_for([figure])}f}"


def _power(figure: float) -> int:
    return math.floor(math.log10(figure)) if figure else 0
