"""Several columns of text keep their roles."""

import json

import numpy as np
import pandas as pd
import pytest

import transferlab
from tests.support.pictures import noise, stand_in_backbones
from transferlab.datasets.user_files.tables import read_tables
from transferlab.features.backbones.hub import pin_backbone
from transferlab.features.pretrained import Pretrained
from transferlab.features.words import count_table_tokens, count_tokens
from transferlab.model.migrations import from_format_3
from transferlab.model.opening import class_of
from transferlab.parts import STRUCTURE, pack, unpack


def exchanges(count, seed):
    """One of the two is angry, and the label says who. Their joined words cannot tell."""
    is_customer = np.random.default_rng(seed).random(count) < 0.5
    customer, agent = (
        [f"i am {['calm', 'angry'][int(m)]} about order {seed}x{n}" for n, m in enumerate(moods)]
        for moods in (is_customer, ~is_customer)
    )
    label = np.where(is_customer, "customer", "agent")
    return pd.DataFrame({"question": customer, "reply": agent, "label": label})


@pytest.fixture
def backbone(tmp_path, monkeypatch):
    def mood(text):
        return np.r_[("angry" in text) - 0.5, 0.02 * noise(text)]

    return stand_in_backbones(tmp_path, monkeypatch, ears=mood)[0]


def test_the_test_of_the_source_is_named_after_its_features(backbone):
    tables, methods = (exchanges(40, 0), exchanges(40, 1)), {"embedding+pooled": {}}
    found = transferlab.compare(*tables, backbone=backbone, methods=methods).methods
    assert [name for name in found.method if "source-only" in name] == ["embedding+source-only"]


@pytest.mark.parametrize("features", ["words", "characters", "embedding"])
def test_it_matters_which_text_says_a_thing(tmp_path, backbone, features):
    methods, new = {"target-only": {"use": f"{features}+target-only"}}, exchanges(40, 1)
    transferlab.compare(exchanges(40, 0), backbone=backbone, methods=methods).model.save(
        tmp_path / "model"
    )
    found = transferlab.load(tmp_path / "model").describe(new[["reply", "question"]])
    assert found.prediction.tolist() == new.label.tolist()
    assert not found.unsure.any()


@pytest.mark.parametrize("tokens", ["words", "characters"])
def test_a_vocabulary_gives_the_counts_that_it_came_from(tokens):
    table = read_tables(exchanges(20, 0))[1].table
    counts, names = count_table_tokens(table, tokens)
    assert len(set(names)) == len(names)
    assert not (count_table_tokens(table, tokens, names)[0] != counts).nnz
    joined, plain = count_tokens(table.texts, tokens)  # as a model of format 3 has them
    assert not (count_table_tokens(table, tokens, plain)[0] != joined).nnz


def test_a_backbone_of_format_3_embeds_only_the_joined_texts(backbone):
    table, own = read_tables(exchanges(20, 0))[1].table, Pretrained.of(pin_backbone(str(backbone)))
    files = pack(own)
    state = json.loads(files[STRUCTURE])["state"]
    del state["keeps_roles"]
    blend = {"part": "Blend", "state": {"members": [], "least": None}}
    model = {"method": "", "class_names": [], "half_range": 0, "blend": blend, "checks": []}
    model["inputs"] = {"part": "transferlab.features.pretrained.Pretrained", "state": state}
    old = unpack(
        from_format_3({"part": "Model", "state": model})["state"]["reader"], files, class_of
    )
    np.testing.assert_array_equal(
        old.embed_table(table, "texts")["backbone"], own.embed_texts(table.texts)
    )
