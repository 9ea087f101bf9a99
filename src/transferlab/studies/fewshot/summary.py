"""The job that summarises a `few-shot` study."""

from collections.abc import Sequence

from transferlab.studies.fewshot.draw import DrawEpisodes
from transferlab.studies.fewshot.embed import Embed
from transferlab.studies.fewshot.evaluate import SolveEpisodes
from transferlab.studies.fewshot.prepare import ReadImages
from transferlab.studies.fewshot.pretrain import Pretrain
from transferlab.studies.jobs import Context
from transferlab.studies.summary import Summary


class FewShotSummary(Summary):
    evaluations: Sequence[SolveEpisodes]
    tasks: Sequence[DrawEpisodes]
    sets: Sequence[ReadImages]
    encoders: Sequence[Pretrain]
    embeddings: Sequence[Embed]
    pretrain_on: str

    def run(self, context: Context) -> None:
        from transferlab.studies.fewshot.section import write_section

        write_section(self, context)
