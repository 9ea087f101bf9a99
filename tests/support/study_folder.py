"""A study folder that is driven with the real `snakemake`, `dvc` and `git`."""

import csv
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]


def environment(**extra):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("TRANSFERLAB_", "GIT_"))}
    identity = {
        f"GIT_{role}_{field}": value
        for role in ("AUTHOR", "COMMITTER")
        for field, value in (("NAME", "Tests"), ("EMAIL", "tests@example.invalid"))
    }
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return inherited | identity | {"PATH": path, "TRANSFERLAB_AUTO_DEVICE": "cpu"} | extra


class StudyFolder:
    def __init__(self, path, **variables):
        self.path = Path(path)
        self.environment = environment(DVC_SITE_CACHE_DIR=f"{path}-dvc", **variables)

    def copy(self, destination):
        shutil.copytree(self.path, destination)
        return StudyFolder(destination)

    def start(self, *command):
        return subprocess.Popen(
            [str(part) for part in command],
            cwd=self.path,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *command, fails=False):
        process = self.start(*command)
        try:
            output = process.communicate(timeout=240)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        assert (process.returncode != 0) == fails, output
        return output

    def jobs_run_by(self, *command):
        """The jobs that Snakemake started, each as `study/stage/name`."""
        return sorted(re.findall(r"log: logs/(\S+)-[0-9a-f]{16}\.log", self.run(*command)))

    def edit(self, change):
        yaml = YAML()
        parameters = yaml.load(self.path / "params.yaml")
        change(parameters["studies"])
        yaml.dump(parameters, self.path / "params.yaml")

    def replace(self, name, old, new):
        text = (self.path / name).read_text()
        assert old in text
        (self.path / name).write_text(text.replace(old, new))

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--message", "Results")

    def scores(self):
        return {p.parent.name: p.read_text() for p in self.path.glob("reports/*/results.csv")}

    def rows(self, study):
        return list(csv.DictReader(self.scores()[study].splitlines()))

    def is_clean_for_dvc(self):
        return json.loads(self.run("dvc", "status", "--json")) == {"job-keys": ["always changed"]}
