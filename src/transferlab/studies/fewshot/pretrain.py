"""The job that pretrains one encoder with one seed."""

import torch

from transferlab.datasets.image_set import ImageSet
from transferlab.evaluation.episodes import require_images
from transferlab.methods.fewshot.pretraining import pretrain
from transferlab.storage import write_arrays
from transferlab.studies.context import Context, load_method
from transferlab.studies.fewshot.encoder_files import read_encoder, write_encoder
from transferlab.studies.weights import CheckpointFile


def run(context: Context) -> None:
    method, options = load_method(context.parameters["encoder"])
    source = ImageSet.read(context.inputs["data"])
    source = source.of_groups(context.parameters["hold_out"], keep=False)
    require_images(source, options.batch_images, "a training batch")
    earlier = context.inputs.get("start")
    encoder, objective, losses = pretrain(
        method.Objective,
        options,
        torch.from_numpy(source.images).to(context.device),
        source.labels,
        source.class_groups,
        context.parameters["seed"],
        read_encoder(earlier, "cpu").state_dict() if earlier else None,
        CheckpointFile(context.checkpoints),
    )
    write_encoder(context.output, encoder, objective, source.images.shape[-1], options)
    write_arrays(context.output / "training.npz", losses=losses.numpy(), classes=source.class_names)
