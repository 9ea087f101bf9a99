"""The job that makes the training and test arrays of an annotated image set."""

from importlib import import_module

from transferlab.storage import write_arrays, write_json
from transferlab.studies.context import Context


def run(context: Context) -> None:
    parts = import_module(context.parameters["dataset"]).load(context.files)
    for part, arrays in parts.items():
        write_arrays(context.output / f"{part}.npz", **arrays)
    write_json(context.output / "sizes.json", {part: len(parts[part]["images"]) for part in parts})
