"""`transferlab compare`"""

import json
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from transferlab.cli.shared_options import Cores, Encoding
from transferlab.pipeline.unix import require_unix


class TaskName(StrEnum):
    classification = "classification"
    regression = "regression"
    tags = "tags"


def compare(
    out: Annotated[Path, typer.Option(help="The study folder to write.")],
    target: Annotated[
        Path | None,
        typer.Option(help="New data with labels: a table, or a folder of class folders."),
    ] = None,
    source: Annotated[list[Path] | None, typer.Option(help="Old data. May be repeated.")] = None,
    unlabelled: Annotated[
        Path | None,
        typer.Option(
            "--unlabelled",
            "--unlabeled",
            help="New data with no labels, to adapt to and to predict. It needs no --target.",
        ),
    ] = None,
    label: Annotated[
        list[str] | None, typer.Option(help="The column to predict. May be repeated.")
    ] = None,
    task: Annotated[
        list[TaskName] | None,
        typer.Option(help="By default, told from the labels. Give one, or one for each label."),
    ] = None,
    related: Annotated[
        list[str] | None,
        typer.Option(help="A further label, known in training but not later. May be repeated."),
    ] = None,
    source_label: Annotated[
        str | None,
        typer.Option(help="The source's label, if it means another thing than the target's."),
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(
            help="Keep rows together that agree in this column. By default told from the files; "
            "none switches that off."
        ),
    ] = None,
    time: Annotated[
        str | None,
        typer.Option(
            help="Validate forward in this column. By default told from the files; "
            "none switches that off."
        ),
    ] = None,
    weight: Annotated[
        str | None, typer.Option(help="A column that says how much each row counts.")
    ] = None,
    positive: Annotated[str | None, typer.Option(help="The class that F1 is about.")] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(help="A column not to use. May be repeated.")
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(
            help="accuracy, balanced-accuracy, f1, auc, log-loss, rmse or mae; for tags, "
            "micro-f1, macro-f1 or average-precision."
        ),
    ] = None,
    test: Annotated[
        Path | None, typer.Option(help="Labelled data to score the finished model on, once.")
    ] = None,
    backbone: Annotated[
        list[str] | None,
        typer.Option(
            help="A Hugging Face name or a folder; for text, or none. Several are ranked."
        ),
    ] = None,
    encoding: Encoding = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Draws other folds.")] = 0,
    cores: Cores = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print only the verdict, as JSON.")
    ] = False,
) -> None:
    """Fit the best model to your own files, and say whether transfer helps."""
    require_unix()
    from transferlab.cli.next_step import next_step
    from transferlab.comparison.request import Request, propose
    from transferlab.pipeline import compare_folder
    from transferlab.pipeline.forks import release_memory
    from transferlab.pipeline.run import run_study_folder
    from transferlab.report.predictions import PREDICTIONS
    from transferlab.report.terminal import about_replacing, print_verdict
    from transferlab.storage import read_json

    request = Request(
        target=target,
        sources=source or [],
        unlabelled=unlabelled,
        test=test,
        label=label,
        task=[one.value for one in task or ()],
        related=related or [],
        source_label=source_label,
        group=group,
        time=time,
        weight=weight,
        positive=positive,
        ignore=ignore or [],
        metric=metric,
        backbones=backbone or [],
        encoding=encoding,
        seed=seed,
    )
    inputs = compare_folder.Inputs(target, source or [], test, unlabelled)
    compare_folder.check_destination(out, inputs)
    settings = propose(request).settings
    published = out / "reports" / compare_folder.STUDY
    release_memory()
    with compare_folder.claim_destination(out, inputs):
        earlier = _earlier_verdict(published)
        compare_folder.write_study(out, inputs, settings)
        run_study_folder(out, cores)
        verdict = read_json(published / "verdict.json")
    advice = next_step(request, settings, verdict["label_first"], out)
    advice[:0] = about_replacing(earlier, verdict)
    if as_json:
        for notice in [*verdict["data"], *verdict["notices"], *advice]:
            print(notice, file=sys.stderr)
        print(json.dumps(verdict, indent=2))
    else:
        print_verdict(verdict)
        if advice:
            print("", *advice, sep="\n")
        print(f"\nReport: {(out / 'reports' / 'index.html').resolve()}")
        if unlabelled:
            print(f"Predictions for {unlabelled}: {(published / PREDICTIONS).resolve()}")
        print(f"To label new data: transferlab predict {shlex.quote(str(out))} INPUT")


def _earlier_verdict(published: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((published / "verdict.json").read_bytes()))
    except (OSError, ValueError):
        return {}
