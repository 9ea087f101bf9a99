"""Published accuracies on Omniglot."""

from collections.abc import Iterable, Iterator

from transferlab.report.published import Published
from transferlab.studies.fewshot.draw import DrawEpisodes

_PROTOTYPICAL = {(5, 1): 0.988, (5, 5): 0.997, (20, 1): 0.960, (20, 5): 0.989}
_VINYALS = (
    "Snell et al. 2017 use the split of Vinyals et al., which trains on more characters and tests "
    "on rotated ones too. We train on the 30 background alphabets and test on the 659 evaluation "
    "characters unrotated, and our embedding is the mean over five shifted views."
)
_TRIALS = [
    ("modified Hausdorff, Lake 2015", 0.612, "hausdorff", "The same trials and method."),
    ("Siamese, Koch 2015", 0.920, "siamese+nearest", "A larger network on 105-pixel images."),
    ("people, Lake 2015", 0.955, None, "People who were shown one example of each class."),
    ("ARC, Shyam 2017", 0.985, None, "A recurrent comparator with attention, not an embedding."),
]


def published(tasks: Iterable[DrawEpisodes]) -> Iterator[Published]:
    for drawn in tasks:
        task = drawn.task
        if task.images == "lake-runs" and task.ways is None:
            yield from (Published(drawn.name, 1, *figure) for figure in _TRIALS)
        elif task.images == "omniglot-evaluation" and not task.within_group:
            for (ways, shots), value in _PROTOTYPICAL.items():
                if ways == task.ways:
                    name, ours = "ProtoNet, Snell 2017", "prototypical+prototypes"
                    yield Published(drawn.name, shots, name, value, ours, _VINYALS)
