"""`transferlab run`"""

from pathlib import Path
from typing import Annotated

import typer

from transferlab.pipeline.unix import require_unix


def run(
    folder: Annotated[Path, typer.Argument(help="A study folder.")] = Path(),
    cores: Annotated[int | None, typer.Option(min=1, help="By default, all.")] = None,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="Finish the other studies if one fails.")
    ] = False,
) -> None:
    """Run a study folder, as `snakemake` in it does, and print its results."""
    require_unix()
    from transferlab.pipeline.launch import launch, needs_snakemake
    from transferlab.pipeline.lock import run_lock
    from transferlab.pipeline.parameters import read_parameters
    from transferlab.pipeline.run import run_study_folder
    from transferlab.report.terminal import print_results

    if keep_going or needs_snakemake(folder):
        arguments = ["--cores", str(cores)] if cores else []
        if status := launch(folder, arguments + ["--keep-going"] * keep_going):
            raise typer.Exit(status)
    else:
        with run_lock(folder):
            run_study_folder(folder, cores)
    print_results(folder / "reports", list(read_parameters(folder)[1]))
