import errno
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from pydantic import ValidationError
from safetensors.torch import load

from tests.support.problems import predict
from tests.support.tuning import blocks_of, made_up_texts, save_backbone, training_of
from transferlab.errors import TransferlabError
from transferlab.methods.feature import coral
from transferlab.methods.finetuning import backbone, fitting
from transferlab.methods.finetuning.cut import Cut
from transferlab.methods.instance import pooled, source_only, target_only, weighted_pooled
from transferlab.methods.parameter import fine_tune
from transferlab.methods.problem import Declined
from transferlab.model.lineup import Lineup
from transferlab.model.recipe import Recipe

QUICK = {"blocks": 1, "head_steps": 20, "epochs": 1, "learning_rate": 0.01}


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return save_backbone(tmp_path_factory.mktemp("bert"), "BertModel")


@pytest.fixture
def inputs(bert):
    return blocks_of(made_up_texts(32), bert)


def fit(training, method=target_only, **settings):
    settings = QUICK | settings
    has_learner = "learner" in method.Options.model_fields
    options = method.Options(
        **{"learner": {"use": "network", **settings}} if has_learner else settings
    )
    return Recipe(method.__name__, options).fit(training)[0]


def calls_of(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or real(*given))
    return calls


def test_fine_tuning_learns_what_the_frozen_vectors_do_not_show(bert):
    training, test = training_of(blocks_of(made_up_texts(96), bert)), made_up_texts(200, 1)

    def error(**settings):
        found = predict(fit(training, **settings), blocks_of(test, bert))
        return np.mean(found != np.arange(200) % 2)

    assert error(blocks="all", epochs=12) < 0.05 < 0.15 < error(blocks=0, learning_rate=None)


def test_numbers_are_learnt_on_their_own_scale(inputs):
    labels = 1e9 + 1000.0 * (np.arange(32) % 2)
    found = predict(fit(training_of(inputs, labels=labels), blocks="all", epochs=30), inputs)
    assert np.abs(found - labels).mean() < 250  # the mean would miss by 500


def test_other_columns_count_beside_the_text(bert):
    columns = {"categories": {"via": ["chat", "mail"] * 8}}
    inputs = blocks_of(["card late", "card late", "", ""] * 4, bert, **columns)
    assert predict(fit(training_of(inputs), batch=2), inputs).tolist() == [0, 1] * 8


def test_l2_sp_keeps_the_weights_near_the_pretrained_ones(inputs, bert):
    pretrained = bert.encoder("texts").network.state_dict()

    def distance(l2_sp):
        saved = load(fit(training_of(inputs), l2_sp=l2_sp, epochs=10).predictor.weights.content)
        pairs = ((saved.get(f"backbone/{n}", start), start) for n, start in pretrained.items())
        return sum(float((end - start).square().sum()) for end, start in pairs)

    assert 0 < distance(10.0) < distance(0.0) / 10


def test_lora_saves_adapters_alone(inputs):
    names = load(fit(training_of(inputs), blocks="all", lora=2).predictor.weights.content)
    assert all(name.startswith("head/") or ".lora_" in name for name in names)
    assert sum(".lora_B" in name for name in names) == 3 * 6


def test_the_head_is_trained_first_only_if_asked(inputs, monkeypatch):
    runs = calls_of(monkeypatch, fitting, "_run")
    for probe_first in (True, False):
        fit(training_of(inputs), probe_first=probe_first)
    assert [steps for *_, steps, _ in runs] == [20, 2, 2]


def test_the_frozen_part_sees_a_text_once_for_all_fits(inputs, monkeypatch):
    calls = calls_of(monkeypatch, Cut, "activations")
    fit(training_of(inputs), epochs=2)
    first = len(calls)
    fit(training_of(inputs.rows(np.arange(8, 24)), source=8), pooled, lora=2).scores(inputs)
    assert len(calls) == first > 0


def test_gradient_checkpointing_of_long_texts_changes_nothing(inputs, monkeypatch):
    expected = fit(training_of(inputs)).scores(inputs)
    monkeypatch.setattr(backbone, "MOST_SEGMENTS_A_ROW", 0)
    np.testing.assert_allclose(fit(training_of(inputs)).scores(inputs), expected, atol=1e-4)


def test_a_fit_depends_on_its_seed_alone_and_leaves_torchs_generator(inputs):
    training, state = training_of(inputs), torch.get_rng_state()
    first = fit(training, lora=2, bottleneck=4).scores(inputs)
    assert torch.equal(torch.get_rng_state(), state)
    torch.rand(1)
    np.testing.assert_array_equal(fit(training, lora=2, bottleneck=4).scores(inputs), first)
    assert not np.allclose(
        fit(replace(training, seed=1), lora=2, bottleneck=4).scores(inputs), first
    )


def test_rows_are_drawn_by_their_weights():
    def drawn(weights, batches):
        pool = fitting.WeightedSampler(np.zeros((len(weights), 1)), np.array(weights))
        found = islice(pool.batches(2, np.random.default_rng(0)), batches)
        return np.bincount(np.concatenate(list(found)))

    assert drawn([0.3] * 6, 3).tolist() == [1] * 6
    np.testing.assert_allclose(drawn([6.0, 3, 0.5, 0.5], 4000), [4800, 2400, 400, 400], rtol=0.1)


@pytest.mark.parametrize("method", [source_only, pooled, weighted_pooled, fine_tune])
def test_each_method_learns_from_the_sources_labels(inputs, method):
    training = training_of(inputs, source=24)
    flipped = replace(training, labels=np.where(training.is_target, 0, 1) ^ training.labels)
    one, other = (fit(given, method).scores(inputs) for given in (training, flipped))
    assert np.abs(one - other).max() > 0.05


def test_folds_share_the_sources_network_and_leave_it_as_it_was(inputs, monkeypatch):
    calls, training = (
        calls_of(monkeypatch, fitting, "train_supervised"),
        training_of(inputs, source=16),
    )
    folds = [training.rows(np.arange(32) != row) for row in (20, 21, 20)]
    first, _, again = (fit(fold, fine_tune).scores(inputs) for fold in folds)
    assert [problem.is_target.any() for problem, *_ in calls] == [False, True, True, True]
    np.testing.assert_array_equal(again, first)


def test_its_gain_is_against_the_same_network_on_the_target():
    lineup = Lineup.of({"fine-tune": {"blocks": 3, "lora": 4}}, (), "embedding", "methods", None)
    learner = lineup.methods[lineup.baselines["fine-tune"]].options.learner
    assert learner == {"use": "network", "blocks": 3, "lora": 4}


@pytest.mark.parametrize(
    ("method", "settings", "reason"),
    [
        (coral, {"learner": "network"}, "needs `blocks: 0`"),
        (pooled, {"learner": "network", "domain_flag": True}, "needs `blocks: 0`"),
        (fine_tune, {"blocks": 0, "lora": 4}, "need `blocks` above 0"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_any_fitting(method, settings, reason):
    with pytest.raises(ValidationError, match=reason):
        method.Options(**settings)


def test_it_declines_features_with_no_backbone_or_too_few_blocks(inputs):
    with pytest.raises(Declined, match="come from no backbone"):
        fit(training_of(replace(inputs, raw_inputs=None)))
    with pytest.raises(Declined, match="has 3 blocks"):
        fit(training_of(inputs), blocks=4)


def test_divergence_is_named(inputs):
    with pytest.raises(TransferlabError, match="diverged"):
        fit(training_of(inputs), learning_rate=1e30, epochs=3)


def test_a_full_disk_is_named(monkeypatch):
    def write(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    file = backbone.ActivationFile()
    monkeypatch.setattr(file._file, "write", write)
    with pytest.raises(TransferlabError, match=r"No space left on device.*TMPDIR"):
        file["a"] = torch.zeros(2)
    assert "a" not in file
