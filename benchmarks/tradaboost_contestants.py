"""One contestant of tradaboost.py, in a process of its own. `adapt`'s has no transferlab."""

import json
import re
import sys
import time
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.svm import LinearSVC

ROUNDS = 100


def svm(features):
    """The model that transferlab's default learner solves under the paper's rule."""
    squared_length = features.power(2).sum() / features.shape[0]
    variance = squared_length - np.square(features.mean(axis=0)).sum()
    return LinearSVC(C=1.5 / variance, intercept_scaling=0.15 * squared_length**0.5)


def plain(features, labels, is_target):
    """The paper's loop, refitting scikit-learn's linear SVM in every round."""
    weights, voters, parameters = np.ones(len(labels)), [], svm(features).get_params()
    beta = 1 / (1 + np.sqrt(2 * np.log((~is_target).sum()) / ROUNDS))
    for _ in range(ROUNDS):
        model = LinearSVC(**parameters).fit(
            features, labels, sample_weight=weights / weights.mean()
        )
        wrong = model.predict(features) != labels
        error = np.average(wrong[is_target], weights=weights[is_target])
        if error >= 0.5:
            weights[~is_target] *= 0.1
            voters.append((0, model))
            continue
        error = error or 1 / (2 * is_target.sum() + 1)
        weights *= np.where(is_target, (1 - error) / error, beta) ** wrong
        voters.append((np.log((1 - error) / error), model))
    late = voters[ROUNDS // 2 - 1 :]
    return (
        lambda test: sum(vote * (2 * model.predict(test) - 1) for vote, model in late) > 0,
        ROUNDS,
    )


def adapt(features, labels, is_target):
    model = TrAdaBoost(svm(features), n_estimators=ROUNDS, verbose=0, random_state=0)
    model.fit(features[~is_target], labels[~is_target], features[is_target], labels[is_target])
    return model.predict, len(model.estimators_)


def paper(features, labels, is_target, algorithm="paper"):
    model = TrAdaBoostClassifier(n_estimators=ROUNDS, algorithm=algorithm)
    return model.fit(features, labels, is_target=is_target).predict, len(model.estimators_)


def default(features, labels, is_target):
    return paper(features, labels, is_target, "stabilised")


if __name__ == "__main__":
    name, folder = sys.argv[1], Path(sys.argv[2])
    if name == "adapt":
        from adapt.instance_based import TrAdaBoost
    elif name != "plain":
        from transferlab import TrAdaBoostClassifier
    runs = []
    for path in sorted(folder.glob("*.labels.npz")):
        stored, repeat = np.load(path), path.name.split(".")[0]
        train, test = (
            sparse.csr_matrix(sparse.load_npz(folder / f"{repeat}.{part}.npz"))
            for part in ("train", "test")
        )
        started = time.perf_counter()
        predict, rounds = globals()[name](train, stored["labels"], stored["is_target"])
        seconds = time.perf_counter() - started
        runs.append([seconds, rounds, np.mean(np.ravel(predict(test)) != stored["truth"])])
    means = dict(zip(["seconds", "rounds", "error"], np.mean(runs, axis=0), strict=True))
    megabytes = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
    print(json.dumps(means | {"megabytes": megabytes}))
