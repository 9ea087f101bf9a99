"""The jobs that train or fetch a `few-shot` study's encoders and embed with them, each once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from transferlab.errors import ParameterError, unknown
from transferlab.features.embedding import Embedding, EmbedPart, FetchBackbone
from transferlab.methods.fewshot.options import EncoderOptions
from transferlab.model.catalog import MethodEntry, packaged_methods, resolve_methods
from transferlab.model.method import Method
from transferlab.model.sweeps import MOST_SETTINGS
from transferlab.options import MethodOptions
from transferlab.studies.fewshot.data_plan import DataJobs
from transferlab.studies.fewshot.embed import Embed, NetworkVectors
from transferlab.studies.fewshot.prepare import ReadExamples, ReadImages
from transferlab.studies.fewshot.pretrain import Pretrain
from transferlab.studies.fewshot.pretrained import PRETRAINED, BackboneOptions, BackboneVectors


@dataclass(frozen=True)
class EncoderSetting:
    """One of our networks, or else a backbone."""

    values: Mapping[str, str]
    """What a sweep has set, in it or in an encoder that it starts from."""
    network: Pretrain | None = None
    backbone: FetchBackbone | None = None
    parts: int = 1


def swept_values(method: Method[MethodOptions]) -> dict[str, str]:
    return {f"{method.name}.{key}": value for key, value in method.values.items()}


def require_few(count: int, name: str, path: str) -> None:
    if count > MOST_SETTINGS:
        problem = f"the sweeps of {name} make {count} settings; at most {MOST_SETTINGS} are allowed"
        raise ParameterError(path, problem)


class EncoderJobs:
    def __init__(
        self, entries: Mapping[str, MethodEntry], data: DataJobs, path: str, folder: Path
    ) -> None:
        self._data, self._path, self._folder = data, path, folder
        defaults: dict[str, MethodEntry] = dict.fromkeys(packaged_methods("fewshot.encoders"))
        self._encoders = resolve_methods(
            {**defaults, **entries},
            ["fewshot.encoders"],
            MethodOptions,
            f"{path}.encoders",
            folder,
            {PRETRAINED: (BackboneOptions.__module__, BackboneOptions)},
            sweeps=True,
        )
        for name, encoder in self._encoders.items():
            if not isinstance(encoder.options, EncoderOptions | BackboneOptions):
                problem = "its Options must extend EncoderOptions"
                raise ParameterError(f"{path}.encoders.{name}", problem)
        self._settings: dict[tuple[str, int | None], list[EncoderSetting]] = {}
        self._embeddings: dict[tuple[Pretrain, tuple[ReadImages, ...]], Embed] = {}
        self._parts: dict[tuple[FetchBackbone, ReadExamples], list[EmbedPart]] = {}

    def settings(
        self, name: str, seed: int, path: str, visited: tuple[str, ...] = ()
    ) -> list[EncoderSetting]:
        """`path` is where it is asked for, and `visited` the encoders that start from it."""
        if name not in self._encoders:
            raise ParameterError(path, unknown("encoder", name, self._encoders))
        if name in visited:
            raise ParameterError(path, f"{name} would have to start from itself")
        encoder = self._encoders[name]
        key = name, seed if isinstance(encoder.options, EncoderOptions) else None
        if key not in self._settings:
            found: list[EncoderSetting] = []
            for setting in encoder.settings:
                title = f"{name}.{len(found) + 1}" if encoder.sweep else name
                if isinstance(options := setting.options, BackboneOptions):
                    place = f"{self._path}.encoders.{name}.backbone"
                    job = FetchBackbone.of(title, options.backbone, self._folder, place)
                    found.append(EncoderSetting(swept_values(setting), None, job, options.parts))
                else:
                    found += self._networks(setting, title, seed, (*visited, name))
                require_few(len(found), name, f"{self._path}.encoders.{name}")
            self._settings[key] = found
        return self._settings[key]

    def vectors(
        self, encoder: EncoderSetting, data: ReadExamples, beside: Sequence[ReadExamples] = ()
    ) -> NetworkVectors | BackboneVectors:
        """Our networks are quick, so one job embeds `data` and the sets that it lies `beside`."""
        if network := encoder.network:
            images = [job for job in {data, *beside} if isinstance(job, ReadImages)]
            sets = tuple(sorted(images, key=lambda job: job.name))
            name = network.name if beside else f"{network.name}.{data.name}"
            job = Embed(name=name, encoder=network, sets=sets)
            return NetworkVectors(data, self._embeddings.setdefault((network, sets), job))
        backbone = encoder.backbone
        assert backbone
        originals, files = self._data.originals(data)
        whole = Embedding(originals or data, backbone, [*files, *backbone.files])
        name, count, after = f"{backbone.name}.{whole.data.name}", encoder.parts, self._data.checks
        parts = [
            EmbedPart(name=f"{name}.{n + 1}", whole=whole, part=n, parts=count, after=after)
            for n in range(count)
        ]
        parts = self._parts.setdefault((backbone, data), parts)
        return BackboneVectors(data, replace(whole, parts=parts))

    def _networks(
        self, setting: Method[MethodOptions], title: str, seed: int, visited: tuple[str, ...]
    ) -> list[EncoderSetting]:
        """One for each setting of the encoder that it starts from."""
        name, source, options = setting.name, self._data.source, setting.options
        assert isinstance(options, EncoderOptions)
        if self._data.are_texts:
            problem = f"{name} takes images; for texts, give an encoder `use: {PRETRAINED}`"
            raise ParameterError(f"{self._path}.methods", problem)
        if not (source and isinstance(source.data, ReadImages)):
            raise ParameterError(f"{self._path}.pretrain_on", f"this key is required by {name}")
        job = Pretrain(
            name=f"{title}.seed{seed}",
            encoder=Method(name, setting.module, options),
            seed=seed,
            data=source.data,
            hold_out=source.hold_out,
            after=self._data.checks,
        )
        if not (earlier := options.start_from):
            return [EncoderSetting(swept_values(setting), job)]
        path, found = f"{self._path}.encoders.{name}.start_from", []
        for number, start in enumerate(starts := self.settings(earlier, seed, path, visited), 1):
            if not start.network:
                raise ParameterError(path, f"{earlier} is a backbone, and not one of our networks")
            if start.network.encoder.options.architecture != options.architecture:
                raise ParameterError(path, f"{earlier} has another network, widths or dimensions")
            own = f"{title}.from{number}.seed{seed}" if len(starts) > 1 else job.name
            values = {**start.values, **swept_values(setting)}
            found.append(EncoderSetting(values, replace(job, name=own, start=start.network)))
        return found
