"""Which way a head faces."""

from dataclasses import dataclass

from transferlab.datasets.targets.classes import ClassTarget


@dataclass(frozen=True)
class PoseTarget(ClassTarget):
    """Its classes run from left to right, so a mirror image has them in the reverse order."""

    tag = "pose-target"
