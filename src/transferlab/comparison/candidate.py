"""A method in a comparison, with the features that it runs on."""

from collections.abc import Sequence
from dataclasses import dataclass

from transferlab.model.recipe import Recipe


@dataclass(frozen=True)
class Candidate:
    name: str
    features: str
    recipe: Recipe
    sweep: Sequence[Recipe] = ()
    """The settings to choose among in each fit, of which `recipe` is then the first."""

    @property
    def uses_source(self) -> bool:
        return self.recipe.options.uses_source or self.features == "source"

    @property
    def is_source_alone(self) -> bool:
        """It sees no target row, with a label or without."""
        return not (self.recipe.options.uses_target_labels or self.recipe.options.transductive)

    @property
    def features_and_learner(self) -> tuple[str, frozenset[str]]:
        """Two candidates that agree in this differ only in what they do with the source."""
        learners = (recipe.options.baseline_learner for recipe in self.sweep or [self.recipe])
        return self.features, frozenset(map(repr, learners))
