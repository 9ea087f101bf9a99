"""Text formats that name their columns themselves: JSON lines, and Weka's ARFF."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import arff

from transferlab.datasets.user_files.cells import Cells
from transferlab.datasets.user_files.grids import Grid, require_within_limit
from transferlab.datasets.user_files.text_files import read_utf_8
from transferlab.errors import TransferlabError

_ATTRIBUTE = r"""(?i)^(@attribute (?:'[^']*'|"[^"]*"|\S+))\s+"""
_ARFF_FAULTS = {
    arff.BadDataFormat: "it has more or fewer values than there are attributes",
    arff.BadNominalValue: "a value is not among those that its attribute lists",
    arff.BadNumericalValue: "a numeric attribute's value is not a number",
    arff.BadAttributeName: "an earlier attribute has the same name",
    arff.BadAttributeType: "an attribute must be numeric, nominal, a string or a date",
}


def read_json(path: Path, title: str, encoding: str | None, code_page: str | None) -> Grid:
    """An object on each line, or one list of objects. A row's number is its line, or its place."""
    content, notices, page = read_utf_8(path, title, encoding, code_page)
    if content.lstrip().startswith(b"["):
        records = _parsed(content, title, 1)
    else:
        lines = enumerate(content.rstrip().splitlines(), 1)
        records = [_parsed(line, title, number) if line.strip() else {} for number, line in lines]
    require_within_limit(title, len(records), "rows")
    columns: dict[str, list[Any]] = {}
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            raise TransferlabError(
                f'{title}, row {row + 1} is not an object, such as {{"text": "…", "label": "…"}}'
            )
        for name, value in _flattened(record, ""):
            if name not in columns:
                require_within_limit(title, len(columns) + 1, "columns")
                columns[name] = [None] * len(records)
            columns[name][row] = value
    if not columns:
        raise TransferlabError(f"{title} is empty")
    cells = [Cells.of(values) for values in columns.values()]
    return Grid(cells, list(columns), notices=notices, code_page=page, first_row=1)


def _parsed(content: bytes, title: str, first_line: int) -> Any:
    try:
        return json.loads(content.decode(), strict=False)
    except json.JSONDecodeError as error:
        raise TransferlabError(
            f"{title}, line {first_line + error.lineno - 1}, character {error.colno}: not valid "
            f"JSON ({error.msg}). The file needs one object on each line, or one list of objects."
        ) from error


def _flattened(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """An object within an object gives columns such as `customer.age`."""
    for key, value in record.items():
        if isinstance(value, dict) and list(value) == ["choices"]:  # as in Label Studio's CSV
            yield prefix + key, json.dumps(value)
        elif isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, str):  # a text that was cut short may end in half an emoji
            yield prefix + key, value.encode(errors="replace").decode()
        else:
            yield prefix + key, value


def read_arff(path: Path, title: str, encoding: str | None, code_page: str | None) -> Grid:
    """Dense or sparse. Rows are numbered from the first after `@data`."""
    content, notices, page = read_utf_8(path, title, encoding, code_page)
    line_number = 0

    def lines() -> Iterator[str]:
        nonlocal line_number
        for line in content.splitlines():
            line_number += 1
            yield _for_the_library(line.decode().strip())

    try:
        parsed = arff.load(lines(), return_type=arff.DENSE_GEN)
        names = [name for name, _ in parsed["attributes"]]
        require_within_limit(title, len(names), "columns")
        rows = list(parsed["data"])
    except (arff.ArffException, ValueError) as error:
        fault = _ARFF_FAULTS.get(type(error), "it is not valid ARFF")
        place = f"{title}, line {line_number}: {fault}" if line_number else f"{title} is empty"
        raise TransferlabError(place) from error
    require_within_limit(title, len(rows), "rows")
    cells = [Cells.of([row[column] for row in rows]) for column in range(len(names))]
    return Grid(cells, names, notices=notices, code_page=page, first_row=1)


def _for_the_library(line: str) -> str:
    """It takes no tab after a keyword and no date, and would cut off an integer's decimals."""
    if not line.startswith("@"):
        return line
    line = re.sub(r"^(@\w+)\s+", r"\1 ", line)
    line = re.sub(_ATTRIBUTE + r"date\b.*", r"\1 string", line)
    return re.sub(_ATTRIBUTE + r"(integer|real|numeric)\b.*", r"\1 numeric", line)
