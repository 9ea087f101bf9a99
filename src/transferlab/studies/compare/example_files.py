"""A user's examples in their job's folder."""

from pathlib import Path

import numpy as np

from transferlab.datasets.user_files.examples import Examples
from transferlab.evaluation.kept_predictions import ROW_NAMES_FILE
from transferlab.storage import read_arrays, read_json, write_arrays, write_json


def write_examples(folder: Path, examples: Examples) -> None:
    arrays = {
        name: value for name, value in vars(examples).items() if isinstance(value, np.ndarray)
    }
    write_arrays(folder / "examples.npz", **arrays)
    write_json(
        folder / "examples.json", {k: v for k, v in vars(examples).items() if k not in arrays}
    )


def write_places(folder: Path, examples: Examples, rows: np.ndarray) -> None:
    """Where these rows are in the user's files, to be shown beside their kept predictions."""
    places = [""] * (rows.max(initial=-1) + 1)
    for row in rows.tolist():
        places[row] = examples.place(row)
    write_json(folder / ROW_NAMES_FILE, places)


def stored_examples(folder: Path) -> Examples:
    return Examples(**read_arrays(folder / "examples.npz"), **read_json(folder / "examples.json"))
