"""The report's largest files in about half their usual size, since they go into git."""

import json
import re
from collections.abc import Mapping


def compact_svg(drawing: str) -> str:
    """Takes matplotlib's. Only tags are changed: a `<` in a figure's text is escaped."""
    classes: dict[str, int] = {}

    def as_class(style: re.Match[str]) -> str:
        return f' class="s{classes.setdefault(style[1], len(classes))}"'

    def shortened(found: re.Match[str]) -> str:
        tag = re.sub(r' style="([^"]*)"', as_class, " ".join(found[0].split()))
        if tag.startswith(("<path", "<use")):  # a hundredth of a point cannot be seen
            return re.sub(r"(\.\d\d)\d+", r"\1", tag)
        return re.sub(r'^<g id="[^"]*"', "<g", tag)

    drawing = re.sub(r"(?m)(?:^ +)?<[^>]*>", shortened, drawing)
    rules = "".join(f"\n.s{number} {{{style}}}" for style, number in classes.items())
    return drawing.replace("</style>", f"{rules}</style>", 1)


def compact_json(record: Mapping[str, object]) -> str:
    """With a line for each entry, and for each item of an entry that is a list."""

    def text(value: object) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))

    def lines(value: object) -> str:
        if not isinstance(value, list) or not value:
            return text(value)
        return "[\n  " + ",\n  ".join(map(text, value)) + "\n ]"

    entries = (f" {text(key)}: {lines(value)}" for key, value in record.items())
    return "{\n" + ",\n".join(entries) + "\n}\n"
