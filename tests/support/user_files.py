"""Writing and reading tables as a user's files."""

import csv
import io

import numpy as np
import openpyxl

from transferlab.datasets.user_files.tables import read_tables


def as_text(rows, delimiter=",", comma=False, **dialect):
    stream = io.StringIO()
    cells = [
        [str(c).replace(".", ",") if comma and isinstance(c, float) else c for c in row]
        for row in rows
    ]
    csv.writer(stream, delimiter=delimiter, **dialect).writerows(cells)
    return stream.getvalue()


def as_workbook(rows, **cells):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([None if cell == "" else cell for cell in row])
    for place, value in cells.items():
        book.active[place] = value
    book.save(stream)
    return stream.getvalue()


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def beside_noise(columns, label="team"):
    """A table of these columns, with a column of noise and, unless it is given, a label."""
    count, random = len(next(iter(columns.values()))), np.random.default_rng(5)
    others = {"noise": random.normal(size=count).round(2), label: random.choice(["a", "b"], count)}
    return others | {name: list(cells) for name, cells in columns.items()}


def read_columns(columns, label="team", **settings):
    return read_tables(beside_noise(columns, label), label=label, **settings)


def numbers_of(table, name):
    return table.numbers[:, [n == name for n in table.number_names]].squeeze()
