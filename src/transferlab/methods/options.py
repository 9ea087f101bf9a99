"""Settings that methods and learners share. Planning reads them, so they import nothing heavy."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from transferlab.options import Encoding
from transferlab.settings import Settings

CLASSIFIER_COST = 1.5
# With no target label, a model has to hold in a domain that it was not fitted to.
COST_WITHOUT_TARGET_LABELS = 0.1
SOURCE_WORTH = 20

Precision = Literal["auto", "float32"]
PRECISION = "`auto` convolves in bfloat16 where the processor has it built in."

Cost = Annotated[float, Field(gt=0)] | Literal["tuned"] | None
COST = (
    "The linear learner's C for one row, on features of total variance 1. `tuned` chooses it on "
    f"the training rows, as is the default for numbers; for classes that is {CLASSIFIER_COST}, or "
    f"{COST_WITHOUT_TARGET_LABELS} if there are no target labels. The baseline gets the same."
)


class LearnerOptions(Settings):
    """The settings and the traits of one learner. Its file names the subclass `Options`.

    Example:
        >>> class Options(LearnerOptions):
        ...     gamma: float = Field(10, gt=0, description="The kernel's inverse width.")
        >>> Options(gamma=30).gamma, Options().takes_weights
        (30.0, True)
    """

    takes_starting_scores: ClassVar[bool] = False
    """Whether its `fit` can learn what to add to another model's scores."""
    takes_source_scores: ClassVar[bool] = False
    """Whether it gains from also having those scores, scaled, among its scaled features."""

    @property
    def encoding(self) -> Encoding:
        return "scaled"

    @property
    def takes_weights(self) -> bool:
        return True

    @property
    def imports(self) -> tuple[str, ...]:
        """What it imports by name, for the job's key."""
        return ()
