"""Labels that combine tags, such as `urgent;billing`. Each combination is not a class."""

import re
from collections.abc import Sequence

from transferlab.datasets.user_files.names import name_key

# From those that only ever part a list, to those that names have too.
_LIST_MARKS = r"[;|\t]"
_PUNCTUATION = r"[;|,/\\+&、·•#:~^]| (?:and|und|et|y|-) "
_ANY = r"[\W_]+"
# Between two points of a compass or of a scale lies another.
_POINTS = re.compile(
    "north|south|east|west|nord|süd|sud|ost|est|ouest|[nsew]"
    "|low|lower|mid|middle|medium|moderate|high|upper|mild|severe|small|large|rare|well"
)


def combined_label(class_names: Sequence[str]) -> str | None:
    """One of the labels that are made of tags, if there are any."""
    names = {re.sub(r"""^[\[({]|[\])}]$|['"]""", "", name_key(n)): n for n in class_names}
    for separator in (_LIST_MARKS, _PUNCTUATION, " ", _ANY):
        tags = {
            key: [tag.strip() for tag in re.split(separator, key) if tag.strip()] for key in names
        }
        alone = {parts[0] for parts in tags.values() if len(parts) == 1}
        combined = {key: parts for key, parts in tags.items() if len(set(parts)) > 1}
        made = [
            key
            for key, parts in combined.items()
            if alone.issuperset(parts) and not _is_one(key, parts)
        ]
        # Among many names of several words, one may be made of two others by chance.
        if made and (separator in (_LIST_MARKS, _PUNCTUATION) or 3 * len(made) > len(combined)):
            return names[made[0]]
        if combined and separator in (_LIST_MARKS, _PUNCTUATION):
            every = {tag for parts in tags.values() for tag in parts}
            firsts = {parts[0] for parts in combined.values()}
            later = {tag for parts in combined.values() for tag in parts[1:]}
            # In `region/town`, a part keeps its place; a tag may come first, last or alone.
            moves = later & (firsts | alone if separator == _LIST_MARKS else firsts)
            if moves and len(every) <= len(tags):
                return names[next(iter(combined))]
    return None


def _is_one(key: str, parts: list[str]) -> bool:
    return bool(re.fullmatch(r"\d+[-–./:]\d+", key)) or all(map(_POINTS.fullmatch, parts))
