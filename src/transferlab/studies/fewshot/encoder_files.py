"""A pretrained encoder in its job's folder."""

from pathlib import Path

from torch import Tensor

from transferlab.methods.checkpoints import read_tensors, write_tensors
from transferlab.methods.fewshot.network import Encoder
from transferlab.methods.fewshot.pretraining import LearnedSimilarity, Objective
from transferlab.methods.networks import channels_last
from transferlab.storage import read_json, write_json


def write_encoder(folder: Path, encoder: Encoder, objective: Objective) -> None:
    write_json(folder / "encoder.json", encoder.arguments)
    write_tensors(folder / "encoder.safetensors", encoder.state_dict())
    if isinstance(objective, LearnedSimilarity):
        weights = objective.difference_weights().repeat(encoder.orientations)
        write_tensors(folder / "similarity.safetensors", {"weights": weights})


def read_encoder(folder: Path, device: str) -> Encoder:
    encoder = Encoder(**read_json(folder / "encoder.json"))
    encoder.load_state_dict(read_tensors(folder / "encoder.safetensors"))
    channels_last(encoder, device)
    return encoder.eval()


def read_difference_weights(folder: Path, device: str) -> Tensor | None:
    path = folder / "similarity.safetensors"
    return read_tensors(path, device)["weights"] if path.exists() else None
