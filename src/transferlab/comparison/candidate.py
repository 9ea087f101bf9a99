"""A method in a comparison, with the features that it runs on."""

from dataclasses import dataclass

from transferlab.model.recipe import Recipe


@dataclass(frozen=True)
class Candidate:
    name: str
    features: str
    recipe: Recipe

    @property
    def uses_source(self) -> bool:
        return self.recipe.options.uses_source or self.features == "source"

    @property
    def is_source_alone(self) -> bool:
        return not self.recipe.options.uses_target_labels
