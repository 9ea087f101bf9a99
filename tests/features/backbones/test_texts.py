import json

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import save_file

from tests.support.backbones import (
    LAYERS,
    WORDS,
    assert_same_direction,
    pretrained,
    save_network,
    save_text_model,
)
from transferlab.errors import TransferlabError
from transferlab.features.backbones.texts import batches

LONGER = "card late late refund card refund"


def declare(folder, pooling=None, later=(), **files):
    kinds = ["Transformer", "Pooling", *later]
    files["modules"] = [
        {"path": f"{n}_{kind}" if n else "", "type": f"sentence_transformers.models.{kind}"}
        for n, kind in enumerate(kinds)
    ]
    files["1_Pooling/config"] = pooling or {"pooling_mode_mean_tokens": True}
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / f"{name}.json").write_text(json.dumps(content))


def tokens(network, text):
    ids = [WORDS.index(word) for word in f"[CLS] {text} [SEP]".split()]
    return network(torch.tensor([ids])).last_hidden_state[0]


@pytest.mark.parametrize(
    ("pooling", "expected"),
    [
        (None, lambda t: t.mean(0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda t: t[0]),
        ({"pooling_mode": "lasttoken"}, lambda t: t[-1]),
        ({"pooling_mode": "weightedmean"}, lambda t: torch.tensor([1.0, 2, 3, 4]) @ t),
        (
            {"pooling_mode": ["max", "mean_sqrt_len_tokens"]},
            lambda t: torch.cat([t.amax(0), t.sum(0) / 2]),
        ),
    ],
)
def test_the_declared_pooling_is_used_and_ignores_padding(tmp_path, pooling, expected):
    network = save_text_model(tmp_path)
    if pooling:
        declare(tmp_path, pooling)
    vectors = pretrained(tmp_path).embed_texts(["refund card", LONGER])
    assert_same_direction(vectors[0], expected(tokens(network, "refund card")))


def test_a_dense_layer_is_applied(tmp_path):
    network, weight, bias = save_text_model(tmp_path), torch.randn(3, 8), torch.randn(3)
    dense = {"in_features": 8, "out_features": 3, "activation_function": "torch.nn.Tanh"}
    declare(tmp_path, later=["Dense", "Normalize"], **{"2_Dense/config": dense})
    with pytest.raises(TransferlabError, match=r"2_Dense has no model\.safetensors"):
        pretrained(tmp_path).embed_texts(["card"])
    weights = {"linear.weight": weight, "linear.bias": bias}
    save_file(weights, tmp_path / "2_Dense/model.safetensors")
    expected = torch.tanh(weight @ tokens(network, "card").mean(0) + bias)
    assert_same_direction(pretrained(tmp_path).embed_texts(["card"])[0], expected)


def test_an_unknown_module_is_refused(tmp_path):
    save_text_model(tmp_path)
    declare(tmp_path, later=["Router"])
    with pytest.raises(TransferlabError, match="its modules are Transformer Pooling Router"):
        pretrained(tmp_path).embed_texts(["card"])


@pytest.mark.parametrize(
    ("name", "declared", "prompt"),
    [
        ("e5-small-v2", {}, "query :"),
        ("multilingual-e5-large-instruct", {}, ""),
        ("e5-small-trials/other", {"prompts": {"query": "late "}}, ""),
        ("mine", {"prompts": {"a": "late: "}, "default_prompt_name": "a"}, "late :"),
        ("mine", {"prompts": {"classification": "late "}}, "late"),
    ],
)
def test_the_prompt_comes_first(tmp_path, name, declared, prompt):
    network = save_text_model(tmp_path / name)
    declare(tmp_path / name, config_sentence_transformers=declared)
    found = pretrained(tmp_path / name).embed_texts(["card"])[0]
    assert_same_direction(found, tokens(network, f"{prompt} card").mean(0))


def test_a_prompt_can_be_left_out_of_the_pooling(tmp_path):
    network = save_text_model(folder := tmp_path / "e5-base")
    declare(folder, {"pooling_mode": "mean", "include_prompt": False})
    found = pretrained(folder).embed_texts(["card"])[0]
    assert_same_direction(found, tokens(network, "query : card")[3:].mean(0))


def test_a_long_text_is_the_weighted_mean_of_its_windows_each_with_the_prompt(tmp_path):
    save_text_model(folder := tmp_path / "e5-base")
    declare(folder, sentence_bert_config={"max_seq_length": 7})
    whole, first, second = pretrained(folder).embed_texts(
        ["card card refund late late", "card card refund", "late late"]
    )
    assert_same_direction(whole, 3 * first + 2 * second)


def test_the_end_of_a_text_counts_where_no_length_is_declared(tmp_path):
    save_text_model(tmp_path)
    one, other = pretrained(tmp_path).embed_texts(
        ["card " * 1500 + end * 500 for end in ("late ", "refund ")]
    )
    assert np.abs(one - other).max() > 1e-3


def test_empty_and_repeated_texts_cost_nothing_and_the_model_is_loaded_once(tmp_path, monkeypatch):
    save_text_model(tmp_path)
    alone = [pretrained(tmp_path).embed_texts([text])[0] for text in ("card", LONGER)]
    forward, seen = transformers.BertModel.forward, []

    def counted(network, input_ids, **rest):
        seen.extend(input_ids)
        return forward(network, input_ids, **rest)

    monkeypatch.setattr(transformers.BertModel, "forward", counted)
    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", None)
    vectors = pretrained(tmp_path).embed_texts(["card", "", LONGER, " \n", "card "])
    zeros = np.zeros(8)
    np.testing.assert_allclose(vectors, [alone[0], zeros, alone[1], zeros, alone[0]], atol=1e-5)
    assert len(seen) == 2
    assert pretrained(tmp_path).embed_texts([]).shape == (0, 8)


def test_half_an_emoji_is_read(tmp_path):
    save_text_model(tmp_path)
    assert np.linalg.norm(pretrained(tmp_path).embed_texts(["card \ud83d"])) == pytest.approx(1)


def test_t5_is_used_without_its_decoder(tmp_path):
    save_text_model(tmp_path)
    sizes = {"d_model": LAYERS["hidden_size"], "d_kv": 4, "d_ff": 8, "num_layers": 1}
    network = save_network(tmp_path, "T5EncoderModel", vocab_size=len(WORDS), **sizes)
    found = pretrained(tmp_path).embed_texts(["card"])[0]
    assert_same_direction(found, tokens(network, "card").mean(0))


def test_batches_keep_to_their_budget_and_their_padding(monkeypatch):
    monkeypatch.setattr("transferlab.features.backbones.texts.BATCH_TOKENS_ON_CPU", 20)
    lengths = [30, 10, 6, 5, 2, 2]
    assert [lengths[run] for run in batches(lengths, "cpu")] == [[30], [10, 6], [5, 2, 2]]
    assert [lengths[run] for run in batches(lengths, "cpu", 1.5)] == [[30], [10], [6, 5], [2, 2]]
