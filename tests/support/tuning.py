"""Tiny backbones with rows for them to be trained on."""

from dataclasses import replace

import numpy as np
import transformers
from PIL import Image

from tests.support.backbones import (
    LAYERS,
    VISION,
    WORDS,
    pretrained,
    save_image_model,
    save_network,
)
from tests.support.problems import target_of
from transferlab.datasets.image_files import ImageFiles
from transferlab.datasets.table import Table
from transferlab.features.blocks import FeatureBlocks
from transferlab.features.raw_inputs import RawInputs
from transferlab.model.recipe import Training

THREE = {"num_hidden_layers": 3}
# With fewer than 8 channels, torch crashes in the gradients of a strided shortcut.
STAGES = {"hidden_sizes": [8, 16], "depths": [2, 2]}
TEXT = LAYERS | THREE | {"vocab_size": len(WORDS), "pad_token_id": 0}
IMAGE_MODELS = {
    "ViTModel": VISION | THREE,
    "Dinov2Model": VISION | THREE,
    "BeitModel": VISION | THREE | {"use_shared_relative_position_bias": True},
    "SwinModel": {"image_size": 32, "embed_dim": 4, "depths": [2, 2], "num_heads": [1, 2]}
    | {"window_size": 2},
    "ResNetModel": STAGES | {"embedding_size": 8, "layer_type": "basic"},
    "ConvNextModel": STAGES | {"num_stages": 2},
    "CLIPModel": {"vision_config": VISION | THREE, "text_config": LAYERS | {"vocab_size": 9}},
    "SiglipVisionModel": VISION | THREE,
}
TEXT_MODELS = {
    "BertModel": TEXT,
    "MPNetModel": TEXT,
    "RobertaModel": TEXT,
    "ModernBertModel": TEXT | {"local_attention": 4, "global_attn_every_n_layers": 2},
    "DistilBertModel": {"vocab_size": len(WORDS), "dim": 8, "n_layers": 3, "n_heads": 2},
    "T5EncoderModel": {"vocab_size": len(WORDS), "d_model": 8, "d_kv": 4, "d_ff": 16}
    | {"num_layers": 4, "num_heads": 2},
}


def save_backbone(folder, kind, **sizes):
    if kind in IMAGE_MODELS:
        save_image_model(folder, kind, **IMAGE_MODELS[kind])
    else:
        words = {word: n for n, word in enumerate(WORDS)}
        transformers.BertTokenizer(words, model_max_length=12).save_pretrained(folder)
        save_network(folder, kind, **sizes or TEXT_MODELS[kind])
    return pretrained(folder)


def made_up_texts(count, seed=0):
    """Of many lengths, some of several windows. Those of class 1 have the word refund."""
    random, texts = np.random.default_rng(seed), []
    for row in range(count):
        words = [*random.choice(["card", "late", "query"], random.integers(1, 14))]
        texts.append(" ".join(random.permutation(words + ["refund"] * (row % 2))))
    return texts


def made_up_images(folder, count, seed=0):
    """In a folder for each class. Those of class 1 have a white patch somewhere."""
    random, paths = np.random.default_rng(seed), []
    for row in range(count):
        pixels = random.integers(0, 200, (32, 32, 3), np.uint8)
        top, left = random.integers(0, 3, 2) * 8
        pixels[top : top + 16 * (row % 2), left : left + 16] = 255
        paths.append(folder / ("plain", "patch")[row % 2] / f"{row}.png")
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(paths[-1])
    return ImageFiles.of(paths)


def blocks_of(items, backbone, reused=True, **columns):
    table = Table.of(len(items), vectors=backbone.embed(items).astype(float), **columns)
    return replace(FeatureBlocks.of(table), raw_inputs=RawInputs.of(items, backbone, reused=reused))


def training_of(inputs, source=0, labelled=None, labels=None):
    rows = np.arange(len(inputs) if labelled is None else labelled)
    labels = rows % 2 if labels is None else labels
    return Training(inputs, labels, rows >= source, rows, target_of(labels), 0)
