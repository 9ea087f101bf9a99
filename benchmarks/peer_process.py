"""Running a script of `peers/` in that peer's own environment."""

import json
import os
import subprocess
from pathlib import Path

import pandas as pd


def run_peer(python, script, folder, training, test, *arguments, timed="seconds"):
    """Its answers, and the CPU seconds of its training, or the other time that `timed` names.

    What `folder` holds is not done again.
    """
    if not (folder / "peer.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for part, frame in (("training", training), ("test", test)):
            frame.reset_index(drop=True).to_parquet(folder / f"{part}.parquet")
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [python, Path(__file__).with_name("peers") / script, folder, *arguments]
        subprocess.run(command, check=True, env=environment, capture_output=True)
    seconds = json.loads((folder / "peer.json").read_text())[timed]
    return pd.read_parquet(folder / "answers.parquet"), seconds
