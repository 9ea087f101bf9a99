"""The job that reads a table of tasks."""

from importlib import import_module

from transferlab.storage import write_arrays
from transferlab.studies.context import Context


def run(context: Context) -> None:
    arrays = import_module(context.parameters["dataset"]).load(context.files)
    write_arrays(context.output / "rows.npz", **arrays)
