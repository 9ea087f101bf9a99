"""Numbers that stand for a missing value, such as −999."""

import re
from collections.abc import Collection

import numpy as np

ALWAYS_CODES = (-99, -999, -9999, -99999, -99.9, -99.99, -999.9, -999.99, -9999.9)
"""These need no other evidence than that a column's other values are nowhere near as low."""
# 99, 999.9 or −9999; surveys also have 997 and 998.
_NINES = re.compile(r"-?99+(\.9+)?|-?99+[6-8]|-9")
MOST_CODES = 4


def missing_codes(values: np.ndarray, known: Collection[float] = ()) -> list[float]:
    """The numbers at either end that recur far outside the others.

    The `known` ones are negative codes that other columns of the table have.
    """
    values = values[np.isfinite(values)]
    ends = [_outermost(values, sign) for sign in (-1, 1)]
    for own, other in (ends, ends[::-1]):
        while own and not _are_codes(own, values[~np.isin(values, other)], known):
            own.pop()
    return sorted({*ends[0], *ends[1]})


def _outermost(values: np.ndarray, sign: int) -> list[float]:
    """From one end inward, the candidates: nines, or the least if it is whole and negative."""
    found: list[float] = []
    while len(values) and len(found) < MOST_CODES:
        end = float(values.min() if sign < 0 else values.max())
        if not (_is_nines(end) or (max(sign, end) < 0 and end.is_integer() and not found)):
            break
        found.append(end)
        values = values[values != end]
    return found


def _are_codes(outermost: list[float], values: np.ndarray, known: Collection[float]) -> bool:
    is_code, nearest = np.isin(values, outermost), outermost[-1]
    others = values[~is_code]
    if not len(others) or not (span := np.ptp(others)):
        return False
    if nearest in (*ALWAYS_CODES, *known) and others.min() > nearest / 2:
        return True
    if np.abs(others - nearest).min() <= span or is_code.sum() < 2:
        return False
    distinct = np.unique(others)
    if not _is_nines(nearest):  # −1 is no code among zeros and ones
        return len(distinct) > 10
    in_nine = [f"{number:g}".endswith("9") for number in distinct[:100]]  # as prices do
    return nearest < 0 or (len(distinct) > 2 and sum(in_nine) < len(in_nine) / 2)


def _is_nines(number: float) -> bool:
    return bool(_NINES.fullmatch(f"{number:.12g}"))
