"""The job that pretrains one encoder with one seed."""

from collections.abc import Sequence

from transferlab.datasets.image_set import ImageSet
from transferlab.evaluation.episodes import require_examples
from transferlab.jobs import Context, Job
from transferlab.methods.fewshot.options import EncoderOptions
from transferlab.methods.fewshot.trained import TrainedEncoder
from transferlab.model.method import Method
from transferlab.storage import write_arrays
from transferlab.studies.fewshot.prepare import ReadImages


class Pretrain(Job[TrainedEncoder]):
    stage = "pretrain"
    neural = True

    encoder: Method[EncoderOptions]
    seed: int
    data: ReadImages
    hold_out: Sequence[str]
    start: "Pretrain | None" = None

    def run(self, context: Context) -> TrainedEncoder:
        import torch

        from transferlab.methods.checkpoints import CheckpointFile
        from transferlab.methods.fewshot.pretraining import pretrain

        options = self.encoder.options
        source = ImageSet.read(context.folders[self.data])
        source = source.of_groups(list(self.hold_out), keep=False)
        require_examples(source, options.batch_images, "a training batch")
        encoder, objective, losses = pretrain(
            self.encoder.code.Objective,
            options,
            torch.from_numpy(source.images).to(context.device),
            source.labels,
            source.class_groups,
            self.seed,
            context.result(self.start).network().state_dict() if self.start else None,
            CheckpointFile(context.checkpoints) if context.checkpoints else None,
        )
        write_arrays(
            context.output / "training.npz", losses=losses.numpy(), classes=source.class_names
        )
        return TrainedEncoder.of(encoder, objective)
