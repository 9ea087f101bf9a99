"""Telling git and DVC what a plan needs of them. What a user has set there is left as it is."""

import hashlib
import io
import re
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError

from transferlab.errors import TransferlabError
from transferlab.git_ignore import ignore, is_declared
from transferlab.pipeline.bundled import DEMO
from transferlab.pipeline.plan import Plan
from transferlab.storage import write_bytes, write_json

# DVC takes a plain `/data/*` for the folder itself, and then overlooks the .dvc files in it.
IGNORED_DATA = "# Your data stays out of git.", "/data/?*", "!/data/README.md", "!/data/*.dvc"
IGNORED_REPORTS = (
    "# Your data, and the reports and model made from it, stay out of git.",
    *IGNORED_DATA[1:],
    "/reports/**",
    # These hold only methods' names and their scores, which `dvc exp show` reads from commits.
    "!/reports/*/",
    "!/reports/*/metrics.json",
    "!/reports/main-scores.json",
)
DATASETS = "datasets"
KEYS, KEYS_STAGE = ".transferlab/keys", "job-keys"
_PACKAGE = Path(__file__).parents[1]
_MODEL_OUTPUT = re.compile(r"reports/[\w-]+/(model|verdict\.json)")


def declare_to_git_and_dvc(folder: Path, plan: Plan) -> None:
    """Keep a user's rows from git and from remotes, and have DVC watch models and data sets."""
    models = [name for name, study in plan.studies.items() if study.settings.saves_model]
    sources = [source for job in plan.jobs.values() for source in job.sources]
    plug_ins = [name for study in plan.studies.values() for name in study.plug_ins]
    has_datasets = any(name.startswith(f"{DATASETS}/") for name in plug_ins)
    is_private = has_datasets or any(source.origin == "study folder" for source in sources)
    if is_private:
        keep_from_git(folder, bool(models))
    if (folder / "dvc.yaml").is_file():
        _update_stages(folder / "dvc.yaml", models, is_private, has_datasets)


def write_keys(folder: Path, plan: Plan) -> None:
    """DVC sees only files. Through these it sees all that is in a key, such as a library."""
    for name, study in plan.studies.items():
        write_json(folder / KEYS / name, sorted(job.path for job in study.jobs))
    # The pages are made by no job, so all of our files count.
    ours = sorted(
        file for file in _PACKAGE.rglob("*.*") if file.suffix in (".py", ".jinja", ".css")
    )
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, ours))).hexdigest()
    write_json(folder / KEYS / "report", digest)


def keep_from_git(folder: Path, has_models: bool) -> None:
    if has_models:
        ignore(folder, IGNORED_REPORTS, ["reports/index.html", "reports/README.md"])
    elif not is_declared(folder, IGNORED_REPORTS[0]):
        ignore(folder, IGNORED_DATA)


def _update_stages(path: Path, models: list[str], is_private: bool, has_datasets: bool) -> None:
    yaml = YAML()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width, yaml.preserve_quotes = 1000, True
    try:
        document = yaml.load(path)
        stages = {name: stage.get("do", stage) for name, stage in document["stages"].items()}
    except (YAMLError, AttributeError, KeyError, TypeError) as error:
        raise TransferlabError(f"{path} has no stages that can be read: {error}") from error
    changes = [is_private and _keep_from_remotes(s.get("outs", [])) for s in stages.values()]
    # DVC fails on a dependency that does not exist, so this one is added only once it is needed.
    watched = stages.get("study", {}).get("deps")
    if watched is not None and has_datasets and DATASETS not in watched:
        watched.append(DATASETS)
        changes.append(True)
    if watched is not None and KEYS_STAGE not in stages:  # as in the folders of release 0.2
        document["stages"][KEYS_STAGE] = yaml.load(DEMO / "dvc.yaml")["stages"][KEYS_STAGE]
        watched.append(f"{KEYS}/${{key}}")
        stages.get("report", {}).get("deps", []).append(f"{KEYS}/report")
        changes.append(True)
    if "outs" in stages.get("report", ()):
        changes.append(_watch_models(stages["report"]["outs"], models))
        changes.append(_show_main_scores(document["stages"]))
    if any(changes):
        text = io.BytesIO()
        yaml.dump(document, text)
        write_bytes(path, text.getvalue())


def _keep_from_remotes(outputs: CommentedSeq) -> bool:
    """Job folders hold the parsed rows. Returns whether anything was changed."""
    changed = False
    for place, output in enumerate(outputs):
        name = _name(output)
        flags = output[name] if isinstance(output, dict) else _flags()
        if Path(name).parts[:1] == ("results",) and "push" not in flags:
            flags["push"], outputs[place], changed = False, {name: flags}, True
    return changed


def _watch_models(outputs: CommentedSeq, studies: list[str]) -> bool:
    """`dvc repro` restores only what is some stage's output. Returns whether that changed."""
    wanted = [f"reports/{study}/{name}" for study in studies for name in ("model", "verdict.json")]
    listed = {_name(out): out for out in outputs if _MODEL_OUTPUT.fullmatch(_name(out))}
    for name in listed.keys() - wanted:
        outputs.remove(listed[name])
    outputs.extend({n: _flags(persist=True, cache=False)} for n in wanted if n not in listed)
    return listed.keys() != set(wanted)


def _show_main_scores(stages: CommentedMap) -> bool:
    """`dvc exp show` may hide every metric but the first. Returns whether anything was changed."""
    if "metrics" in stages["report"]:
        return False
    stages["report"]["metrics"] = [{"reports/main-scores.json": _flags(persist=True, cache=False)}]
    stages.move_to_end("report", last=False)
    return True


def _name(output: str | dict[str, object]) -> str:
    return output if isinstance(output, str) else next(iter(output))


def _flags(**flags: bool) -> CommentedMap:
    on_one_line = CommentedMap(flags)
    on_one_line.fa.set_flow_style()
    return on_one_line
