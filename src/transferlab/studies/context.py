"""What a running job is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Context:
    parameters: Mapping[str, Any]
    inputs: Mapping[str, Path]
    """The folders of finished jobs, under the names that the plan gave them."""
    files: Mapping[str, Path]
    """Verified data files, by name."""
    output: Path
    """An empty folder, which becomes the job's folder once the job has succeeded."""
    checkpoints: Path
    """A folder that outlives an interruption, and is deleted on success."""
    device: str = "cpu"

    def inputs_named(self, prefix: str) -> dict[str, Path]:
        """The inputs called `<prefix>/<name>`, by name."""
        return {
            name.removeprefix(f"{prefix}/"): folder
            for name, folder in self.inputs.items()
            if name.startswith(f"{prefix}/")
        }


def load_method(described: Mapping[str, Any]) -> tuple[Any, Any]:
    """The module and the options of a method that `Method.describe` wrote into a plan."""
    module = import_module(described["module"])
    return module, module.Options(**described["options"])
