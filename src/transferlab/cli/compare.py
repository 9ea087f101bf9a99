"""`transferlab compare`"""

import json
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from transferlab.errors import TransferlabError


class Task(StrEnum):
    classification = "classification"
    regression = "regression"


def compare(
    target: Annotated[
        Path, typer.Option(help="The new data: a table, or a folder of class folders.")
    ],
    out: Annotated[Path, typer.Option(help="The study folder to write.")],
    source: Annotated[list[Path] | None, typer.Option(help="Old data. May be repeated.")] = None,
    label: Annotated[str | None, typer.Option(help="The column to predict.")] = None,
    task: Annotated[Task | None, typer.Option(help="By default, told from the labels.")] = None,
    group: Annotated[
        str | None, typer.Option(help="Keep rows together that agree in this column.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(help="A column not to use. May be repeated.")
    ] = None,
    backbone: Annotated[
        str | None, typer.Option(help="A Hugging Face name or a local folder.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print only the verdict, as JSON.")
    ] = False,
) -> None:
    """Say whether transfer helps on your own files, and fit the best model."""
    from transferlab.pipeline.own_folder import (
        STUDY,
        check_destination,
        claim_destination,
        copies_of,
        write_own_folder,
    )
    from transferlab.pipeline.run import run_study_folder
    from transferlab.report.terminal import print_verdict
    from transferlab.storage import read_json
    from transferlab.studies.own.propose import propose_image_study, propose_table_study

    inputs = [target, *(source or [])]
    for path in inputs:
        if not path.exists():
            raise TransferlabError(f"{path} does not exist")
        if path.is_dir() != target.is_dir():
            raise TransferlabError(
                f"{target} and {path} must both be tables, or both image folders"
            )
    check_destination(out, inputs)
    if not target.is_dir():
        study = propose_table_study(
            inputs, label, task and task.value, group, ignore or [], backbone
        )
    elif label or group or ignore or task == Task.regression:
        raise TransferlabError(
            "--label, --task, --group and --ignore are for tables, not image folders"
        )
    else:
        study = propose_image_study(inputs, backbone)
    copies = copies_of(inputs)
    study = {"kind": study["kind"], "target": copies[0], "sources": copies[1:]} | study
    with claim_destination(out, inputs):
        write_own_folder(out, inputs, study)
        run_study_folder(out)
        verdict = read_json(out / "reports" / STUDY / "verdict.json")
    if as_json:
        for notice in [*verdict["data"], *verdict["notices"]]:
            print(notice, file=sys.stderr)
        print(json.dumps(verdict, indent=2))
    else:
        print_verdict(verdict)
        print(f"\nReport: {(out / 'reports' / 'index.html').resolve()}")
        print(f"To label new data: transferlab predict {shlex.quote(str(out))} INPUT")
