import numpy as np

from transferlab.datasets.targets.number import NumberTarget
from transferlab.evaluation.verdicts import Verdict, further_labels
from transferlab.methods.diagnostics import agreement_p_value

NUMBER = NumberTarget("y")


def test_a_source_of_noise_beats_chance_no_more_often_for_having_several_models():
    random = np.random.default_rng(0)
    labels = random.normal(size=40)
    found = [
        agreement_p_value(random.normal(size=(5, 40, 1)), labels, NUMBER, random) for _ in range(60)
    ]
    assert np.mean(np.array(found) <= 0.2) < 0.35
    assert (
        agreement_p_value([labels[:, None], -(labels[:, None] ** 2)], labels, NUMBER, random) < 0.01
    )


def test_halving_an_interval_takes_three_times_as_many_labels_again():
    assert further_labels(Verdict(0.0625, (-0.0625, 0.1875), "inconclusive"), 0.02, 60) == 180
    assert further_labels(Verdict(0.2, (0.1, 0.3), "helps"), 0.02, 60) is None
