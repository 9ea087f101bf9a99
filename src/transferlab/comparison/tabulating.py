"""Each method's and each row's results, as columns. The report and the Python result show them."""

import numpy as np

from transferlab.comparison.outcome import Outcome
from transferlab.comparison.scorer import Scorer
from transferlab.comparison.unlabelled.adapting import SourceScores
from transferlab.datasets.user_files.examples import Examples
from transferlab.evaluation.metrics import row_losses


def method_columns(outcome: Outcome, scorer: Scorer) -> dict[str, list[str] | list[float]]:
    """The least loss first. `loss` is the squared error, or Brier's score."""
    losses = {n: row_losses(a, scorer.labels).mean() for n, a in outcome.answers.items()}
    names = sorted(outcome.trials, key=lambda name: losses.get(name, np.inf))
    trials = [outcome.trials[name] for name in names]
    return {
        "method": names,
        scorer.name: [scorer.score(outcome.answers[n]) if n in losses else np.nan for n in names],
        "loss": [float(losses.get(name, np.nan)) for name in names],
        "weight": [outcome.recommended.weights.get(name, 0.0) for name in names],
        "note": [
            f"declined: {trial.declined}"
            if trial.declined
            else f"cannot be saved: {trial.not_saved}" * bool(trial.not_saved)
            for trial in trials
        ],
    }


def source_columns(scores: SourceScores, chosen: str) -> dict[str, list[str] | list[float]]:
    """With no target: each method's features and learner on the source, before adapting."""
    scorer, names = scores.scorer, [candidate.name for candidate, _ in scores.methods]
    answers = [scores.answers[plain.name] for _, plain in scores.methods]
    return {
        "method": names,
        f"{scorer.name}_on_source": list(map(scorer.score, answers)),
        "loss_on_source": [float(row_losses(found, scorer.labels).mean()) for found in answers],
        "weight": [float(name == chosen) for name in names],
    }


def row_columns(
    outcome: Outcome, scorer: Scorer, examples: Examples, named: np.ndarray
) -> dict[str, np.ndarray]:
    """The recommended blend's answers for the labelled rows, each held out in the first round."""
    first, names = scorer.rounds(outcome.recommended.held_out)[0], examples.class_names
    places = {"where": np.array([examples.place(row) for row in examples.labelled])}
    if not names:
        return places | {"label": first.labels, "prediction": first.decisions}
    chances = {f"probability of {n}": p for n, p in zip(names, first.answers.T, strict=True)}
    return places | {"label": named[first.labels], "prediction": named[first.decisions]} | chances
