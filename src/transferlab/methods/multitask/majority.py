"""No network: it always predicts the commonest class of the training rows."""

from transferlab.options import MethodOptions

MAJORITY = "majority-class"


class MajorityOptions(MethodOptions):
    tasks: list[str]

    @property
    def uses_source(self) -> bool:
        return False
