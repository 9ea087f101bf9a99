import os
import shutil

import pytest
from filelock import FileLock

from tests.support.archives import character_images, newsgroup_posts, tar_bytes, zip_bytes
from tests.support.study_folder import ROOT, StudyFolder

PROJECT_FILES = "Snakefile dvc.yaml constraints.txt .dvcignore .dvc/config .dvc/.gitignore"
PARAMETERS = """\
device: cpu
studies:
  posts:
    kind: domains
    dataset: newsgroups
    tasks: [rec-vs-talk]
    budgets: [0.1]
    seeds: [0]
    repeats: 3
    methods:
      target-only: {cost: 1.5}
      tradaboost: {rounds: 3}
  letters:
    kind: few-shot
    pretrain_on: omniglot-background
    image_size: 16
    tasks:
      few: {images: omniglot-evaluation, ways: 5}
    shots: [2]
    queries: 3
    episodes: 20
    encoders:
      prototypical: {steps: 10, widths: [8, 8], batch_classes: 6}
    classifiers:
      finetune: {steps: 5, learning_rate: 0.001}
    methods: [target-only, prototypical+finetune]
"""


def lay_out(path):
    """The repository's own Snakefile, dvc.yaml and source, with two tiny studies."""
    for name in ("src", "workflow", "profiles", "methods"):
        shutil.copytree(ROOT / name, path / name)
    for name in PROJECT_FILES.split():
        (path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, path / name)
    # The made-up data is small enough for git, which takes it along into clones.
    (path / ".gitignore").write_text((ROOT / ".gitignore").read_text().replace("/data/?*\n", ""))
    (path / "params.yaml").write_text(PARAMETERS)
    (path / "data").mkdir()
    (path / "data/20news-bydate.tar.gz").write_bytes(tar_bytes(newsgroup_posts()))
    for seed, name in enumerate(["images_background", "images_evaluation"]):
        (path / f"data/{name}.zip").write_bytes(zip_bytes(character_images(name, seed)))
    folder = StudyFolder(path)
    folder.run("git", "init", "--quiet", "--initial-branch", "main")
    return folder


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Run by `snakemake` on two cores, then `dvc repro`, and committed. Shared by all workers."""
    shared = tmp_path_factory.getbasetemp()
    path = (shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared) / "finished"
    with FileLock(f"{path}.lock"):
        if not path.with_suffix(".done").exists():
            shutil.rmtree(path, ignore_errors=True)
            folder = lay_out(path)
            assert len(folder.jobs_run_by("snakemake", "--cores", "2")) == 15
            assert folder.jobs_run_by("dvc", "repro") == []
            folder.commit()
            path.with_suffix(".done").touch()
    return StudyFolder(path)


@pytest.fixture
def folder(finished, tmp_path):
    return finished.copy(tmp_path / "a study é")


@pytest.fixture
def fresh(tmp_path):
    return lay_out(tmp_path / "fresh")
