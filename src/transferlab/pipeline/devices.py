"""Choosing where a neural job runs."""

import os

import torch

from transferlab.errors import TransferlabError


def choose_device(setting: str) -> str:
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    device = next(name for name in present if present[name]) if setting == "auto" else setting
    if not present[device]:
        raise TransferlabError(f"params.yaml asks for device {device}, which torch cannot find")
    if device == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True, warn_only=True)
    return device
