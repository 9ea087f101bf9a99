"""Publishing a model for each of a study's methods, as `reports/<study>/models/<method>/`."""

from collections.abc import Mapping
from pathlib import Path

from transferlab.model.folder import MODELS
from transferlab.model.model import Model
from transferlab.storage import write_bytes

MODELS_NOTE = f"Each method's model, trained on all the labels, is in the folder {MODELS}/<method>."
IGNORED = b"# A model holds words and classes from your rows, and stays out of git.\n*\n"


def publish_models(folder: Path, models: Mapping[str, Model]) -> None:
    """`folder` is that of the study's summary."""
    write_bytes(folder / MODELS / ".gitignore", IGNORED)
    for method, model in models.items():
        model.save(folder / MODELS / method)
