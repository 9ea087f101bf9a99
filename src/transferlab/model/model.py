"""The model that `compare` recommends and `load` opens."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from transferlab.datasets.user_files.names import column_names
from transferlab.errors import TransferlabError
from transferlab.model.blend import Blend
from transferlab.model.folder import write_model_folder
from transferlab.model.inputs import Cases, ImageInputs, KnownWords, Likeness, TableInputs
from transferlab.parts import Part, pack
from transferlab.process_state import caller_state_kept

if TYPE_CHECKING:
    import pandas as pd

UNSURE_BELOW = 0.6
ClassType = Literal["text", "integer", "boolean"]


@dataclass(frozen=True, repr=False, eq=False)
class Model(Part):
    """Takes the path of a table, an image or a folder of images; a data frame; a dictionary of
    lists; or a list of dictionaries, of texts or of image paths.

    There is an answer for each row, in order. A blank row's is None or NaN.
    """

    method: str
    inputs: TableInputs | ImageInputs
    blend: Blend
    class_names: list[str]
    """Empty in regression."""
    preferences: np.ndarray | float = 1.0
    """What each class's probability is multiplied by before the largest wins."""
    half_range: float = 0.0
    """For numbers: most held-out labels lay this near their prediction."""
    checks: Sequence[Likeness | KnownWords] = ()
    """Further tests of whether an input is unlike the training rows."""
    class_type: ClassType = "text"
    """How classes are given back. Only a data frame says that its labels are not text."""
    notices: list[str] = field(default_factory=list)
    """What there was to say about the last input, such as files that were not images."""

    def __repr__(self) -> str:
        what = f"{len(self.class_names)} classes" if self.class_names else "a number"
        return f"<transferlab model: {self.method}, predicting {what}>"

    @property
    def classes_(self) -> np.ndarray:
        return typed_classes(self.class_names, self.class_type)

    def predict(self, rows: Any, *, encoding: str | None = None) -> np.ndarray:
        cases = self._read(rows, encoding)
        return self._predictions(self.assess(cases)[0], cases)

    def predict_proba(self, rows: Any, *, encoding: str | None = None) -> np.ndarray:
        """A column for each of `classes_`."""
        self._require_classes()
        return self.assess(self._read(rows, encoding))[0]

    def describe(
        self,
        rows: Any,
        *,
        keep: str | int | Sequence[str | int] = (),
        probabilities: bool = False,
        encoding: str | None = None,
    ) -> "pd.DataFrame":
        """What `transferlab predict` prints. `keep` names columns of the input to carry along.

        It has the index of a data frame, so that its columns can be assigned to that frame.
        """
        if probabilities:
            self._require_classes()
        cases = self._read(rows, encoding, column_names(keep))
        found = self.tabulate(cases, *self.assess(cases), probabilities)
        has_index = hasattr(rows, "iloc") and len(rows) == len(found)
        return found.set_axis(rows.index) if has_index else found

    def tabulate(
        self, cases: Cases, answers: np.ndarray, unsure: np.ndarray, probabilities: bool = False
    ) -> "pd.DataFrame":
        """Takes what `assess` gives."""
        import pandas as pd

        found = {"prediction": self._predictions(answers, cases)}
        if self.class_names:
            found["probability"] = answers[np.arange(len(answers)), self.decide(answers)]
            unsure |= found["probability"] < UNSURE_BELOW
        else:
            least = -np.inf if self.blend.least is None else self.blend.least
            found["low"] = np.maximum(answers[:, 0] - self.half_range, least)
            found["high"] = answers[:, 0] + self.half_range
        found["unsure"] = (
            np.where(cases.blank, np.array(None), unsure) if cases.blank.any() else unsure
        )
        if probabilities:
            found |= {
                f"probability of {n}": p for n, p in zip(self.class_names, answers.T, strict=True)
            }
        shown = {f"input {name}" if name in found else name: c for name, c in cases.shown.items()}
        return pd.DataFrame(shown | found)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Into a new or empty folder, or over a saved model. `transferlab.load` opens it."""
        about = {"method": self.method, "classes": self.class_names}
        write_model_folder(Path(folder), about, pack(self))

    def state(self) -> dict[str, Any]:
        return super().state() | {"notices": []}

    @caller_state_kept()
    def assess(self, cases: Cases) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities or numbers, and which rows are unlike the training rows."""
        answers, unfamiliar = self.blend.answers(cases)
        answers[cases.blank] = np.nan
        for check in self.checks:
            unfamiliar = unfamiliar | check.unfamiliar(cases)
        return answers, unfamiliar | cases.misread

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        return np.asarray((probabilities * self.preferences).argmax(axis=1))

    def _predictions(self, answers: np.ndarray, cases: Cases) -> np.ndarray:
        if not self.class_names:
            return answers[:, 0]
        found = self.classes_[self.decide(answers)]
        return np.where(cases.blank, np.array(None), found) if cases.blank.any() else found

    @caller_state_kept()
    def _read(self, rows: Any, encoding: str | None, keep: Sequence[str] = ()) -> Cases:
        if not isinstance(rows, str | os.PathLike) and not len(rows):
            raise TransferlabError("there are no rows to predict")
        cases = self.inputs.read(rows, encoding, keep)
        self.notices[:] = cases.notices
        return cases

    def _require_classes(self) -> None:
        if not self.class_names:
            raise TransferlabError("this model predicts a number, so it has no probabilities")


def typed_classes(names: Sequence[str], kind: ClassType) -> np.ndarray:
    if kind == "boolean":
        return np.array([name.lower() == "true" for name in names])
    return np.array(list(map(int, names))) if kind == "integer" else np.array(names, object)
