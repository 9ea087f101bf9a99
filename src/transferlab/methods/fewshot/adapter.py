"""A few-shot classifier as an ordinary model: the labelled target rows are one support set."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from transferlab.methods.fewshot.episode import Episodes
from transferlab.methods.problem import Problem


@dataclass(frozen=True)
class SupportModel:
    method: Any
    options: Any
    support: Problem

    def scores(self, features: np.ndarray) -> np.ndarray:
        present, labels = np.unique(self.support.labels, return_inverse=True)
        embeddings = torch.from_numpy(np.vstack([self.support.features, features]))
        rows = torch.arange(len(embeddings))[None]
        known, asked = rows[:, : len(labels)], rows[:, len(labels) :]
        episode = Episodes(embeddings, known, torch.from_numpy(labels), asked, len(present))
        logits = self.method.classify(episode, self.options)[0].numpy()
        scores = np.full((len(features), self.support.classes or 1), logits.min() - 1)
        scores[:, present] = logits
        return scores

    def predict(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(self.scores(features).argmax(axis=1))
