"""Embeddings from a pretrained model, through transformers. Remote code is never run."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from transferlab.datasets.user_files.images import open_image
from transferlab.errors import TransferlabError
from transferlab.progress import track

MOST_TOKENS = 256


def _load(kind: str, backbone: Mapping[str, Any], **extra: Any) -> Any:
    try:
        import transformers
    except ImportError as error:
        raise TransferlabError("a backbone needs the `backbones` extra (transformers)") from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    name, revision = backbone["name"], backbone["revision"]
    try:
        loader = getattr(transformers, kind)
        return loader.from_pretrained(name, revision=revision, trust_remote_code=False, **extra)
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().splitlines()[0]
        raise TransferlabError(
            f"the backbone {name} could not be loaded ({kind}): {cause}"
        ) from error


def _model(backbone: Mapping[str, Any], takes: str, device: str) -> Any:
    model = _load("AutoModel", backbone, use_safetensors=True, dtype=torch.float32)
    if model.main_input_name != takes:
        wanted = "text" if takes == "input_ids" else "images"
        raise TransferlabError(f"the backbone {backbone['name']} is not an encoder of {wanted}")
    return model.to(device).eval()


@torch.no_grad()
def _embed(items: Sequence[Any], size: int, step: Callable[[Sequence[Any]], Tensor]) -> np.ndarray:
    starts = track(range(0, len(items), size), "batches")
    vectors = torch.cat([step(items[start : start + size]).cpu() for start in starts])
    return functional.normalize(vectors.double(), dim=1).numpy()


def embed_images(
    backbone: Mapping[str, Any], paths: Sequence[Path], device: str = "cpu"
) -> np.ndarray:
    model = _model(backbone, "pixel_values", device)
    processor = _load("AutoImageProcessor", backbone)

    def step(batch: Sequence[Path]) -> Tensor:
        inputs = processor(images=[_not_a_sliver(path) for path in batch], return_tensors="pt")
        outputs = model(**inputs.to(device))
        hidden = outputs.last_hidden_state
        # A transformer's first token; its pooler may be untrained. Else the mean of the last maps.
        return torch.as_tensor(hidden[:, 0] if hidden.ndim == 3 else hidden.mean(dim=(2, 3)))

    return _embed(paths, 8, step)


def _not_a_sliver(path: Path) -> Any:
    """Processors enlarge the short side, which would make a long thin image enormous."""
    image = open_image(path)
    return image if max(image.size) <= 8 * min(image.size) else image.resize((224, 224))


def embed_texts(
    backbone: Mapping[str, Any], texts: Sequence[str], device: str = "cpu"
) -> np.ndarray:
    model, tokenizer = _model(backbone, "input_ids", device), _load("AutoTokenizer", backbone)
    longest = min(MOST_TOKENS, getattr(model.config, "max_position_embeddings", MOST_TOKENS))

    def step(batch: Sequence[str]) -> Tensor:
        inputs = tokenizer(
            list(batch), padding=True, truncation=True, max_length=longest, return_tensors="pt"
        )
        hidden = model(**inputs.to(device)).last_hidden_state
        return torch.as_tensor((hidden * inputs["attention_mask"][..., None]).sum(dim=1))

    # Texts of like length share a batch, so little is spent on padding.
    order = np.argsort([len(text) for text in texts], kind="stable")
    return np.asarray(
        _embed([texts[row][: 20 * MOST_TOKENS] for row in order], 32, step)[np.argsort(order)]
    )
