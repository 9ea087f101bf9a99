"""Training a backbone's last blocks, beside a plain PyTorch loop, in CPU seconds on one thread.

    python benchmarks/finetuning.py [--blocks 2] [--epochs 5]

Both train the same weights on the same number of batches, with AdamW and without dropout. Our time
includes the copy of the network, the frozen part's one pass, the probe and the saving. Neither
includes loading the backbone, or the frozen embeddings that every method of a study shares.
"""

import argparse
import copy
import time

import torch
from finetuning_cases import photos, questions
from torch.nn import functional
from torch.utils.data import DataLoader

from transferlab.features.backbones.hub import model_folder
from transferlab.features.backbones.loading import load
from transferlab.methods.finetuning.cut import find_cut

BATCH = 16


def plain_loop(case, blocks, epochs):
    """Only the last blocks have gradients, but each batch goes through the whole network."""
    raw_inputs = case.inputs.raw_inputs
    backbone, size = raw_inputs.backbone, raw_inputs.backbone.image_size
    folder, is_text = model_folder(backbone.name, backbone.revision), raw_inputs.modality == "texts"
    prepare = load("AutoTokenizer" if is_text else "AutoImageProcessor", folder)
    model = copy.deepcopy(backbone.encoder(raw_inputs.modality).network).requires_grad_(False)
    for name in find_cut(backbone, raw_inputs.modality, "cpu", blocks).trained_modules:
        model.get_submodule(name).requires_grad_()
    started = time.process_time()
    head = torch.nn.Linear(case.inputs.vectors.shape[1], case.labels.max() + 1)
    trained = [p for p in (*model.parameters(), *head.parameters()) if p.requires_grad]
    optimiser = torch.optim.AdamW(trained, 1e-4)
    for _ in range(epochs):
        for rows in DataLoader(range(case.labelled), BATCH, shuffle=True):
            items = [raw_inputs.items[row] for row in rows.tolist()]
            if is_text:
                prompt = backbone.encoder("texts").settings.prompt
                inputs = prepare([prompt + t for t in items], padding=True, return_tensors="pt")
                tokens = model(**inputs).last_hidden_state
                vectors = (tokens * inputs.attention_mask[..., None]).sum(dim=1)
            else:
                images = [image.convert("RGB").resize((size, size)) for image in items]
                inputs = prepare(images, do_resize=False, do_center_crop=False, return_tensors="pt")
                vectors = model(**inputs).pooler_output.flatten(1)
            optimiser.zero_grad()
            logits = head(functional.normalize(vectors))
            functional.cross_entropy(logits, torch.from_numpy(case.labels)[rows]).backward()
            optimiser.step()
    return time.process_time() - started


def ours(case, blocks, epochs):
    started = time.process_time()
    case.fit({"use": "network", "blocks": blocks, "epochs": epochs, "batch": BATCH})
    return time.process_time() - started


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--blocks", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=5)
    given = parser.parse_args()
    torch.set_num_threads(1)
    for case in (
        photos("facebook/dinov2-small", 112, classes=16, shots=3, tested=0),
        questions("intfloat/e5-small-v2", labels=64, tested=0),
    ):
        peer = plain_loop(case, given.blocks, given.epochs)
        first, later = (ours(case, given.blocks, given.epochs) for _ in range(2))
        print(
            f"{case.inputs.raw_inputs.backbone.name}, {case.labelled} rows: plain {peer:.1f} s; "
            f"first fit {first:.1f} s ({peer / first:.1f}×); "
            f"a later fold {later:.1f} s ({peer / later:.1f}×)"
        )


if __name__ == "__main__":
    main()
