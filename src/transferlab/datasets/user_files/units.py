"""What stands beside a number: currencies, units of measure and units of time."""

import re
import unicodedata
from functools import lru_cache

CLOCK, STOPWATCH = "h:mm", "m:ss"
"""The units of times of day and of durations in several parts. Both are read as hours."""

_LETTER = r"[^\W\d_]|[\u0900-\u0e4e]"  # with the vowel signs of India and Thailand
MEASURE = re.compile(
    rf"%|(?:{_LETTER}|[°‰%/\"'℃℉$€£])(?:{_LETTER}|[°/.·^ $€£]|(?<=[a-z]{{2}})-"
    r"|(?<=[m^O])\d(?!\d)|(?<=/)\d{3}(?= ?[a-z])){0,19}"
)
HOURS_IN = {
    name: hours
    for hours, names in (
        (1 / 3_600_000, "ms"),
        (1 / 3600, "s sec secs second seconds sek"),
        (1 / 60, "m min mins minute minutes minuten"),
        (1, f"h hr hrs hour hours std {CLOCK} {STOPWATCH}"),
        (24, "d day days"),
        (24 * 7, "w wk wks week weeks"),
        (24 * 365.25 / 12, "mo mos mon month months"),
        (24 * 365.25, "yr yrs year years"),
    )
    for name in names.split()
}


@lru_cache(1000)
def is_currency(sign: str) -> bool:
    if any(unicodedata.category(character) == "Sc" for character in sign):
        return bool(re.fullmatch(r"[A-Za-z]{0,3} ?\W", sign))
    from price_parser import Price

    spellings = {sign, sign.rstrip("."), sign.upper(), sign.title()}
    return any(Price.fromstring(f"1 {spelling}").currency == spelling for spelling in spellings)


def same_unit(one: str, other: str) -> bool:
    """Also a word and its plural."""
    short, long = sorted((one, other), key=len)
    if len(short) == 2 and long == f"{short}s":
        return True
    return one == other or (len(short) >= 3 and long.startswith(short) and long[-1] in "sen")


def same_in_another_code_page(one: str, other: str) -> bool:
    """In a file whose code page was guessed, only a unit's ASCII characters can be trusted."""
    skeletons = {unit.encode("ascii", "replace") for unit in (one, other)}
    return len(skeletons) == 1 and not {one, other} <= set("€£¥")
