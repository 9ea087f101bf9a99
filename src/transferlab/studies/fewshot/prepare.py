"""The job that decodes an image set into arrays."""

from importlib import import_module

from transferlab.studies.context import Context


def run(context: Context) -> None:
    dataset = import_module(context.parameters["dataset"])
    dataset.load(context.files, context.parameters["size"]).write(context.output)
