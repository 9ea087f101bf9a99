"""`transferlab export`"""

from pathlib import Path
from typing import Annotated

import typer


def export(
    folder: Annotated[Path, typer.Argument(help="A study folder.")] = Path(),
    out: Annotated[
        Path | None, typer.Option(help="By default its export/, which git ignores.")
    ] = None,
) -> None:
    """Write the report as LaTeX, CSV, Markdown, PDF, PNG and one HTML file. No job runs."""
    from transferlab.report.export import export_report
    from transferlab.storage import write_bytes

    destination = out or folder / "export"
    names = export_report(folder / "reports", destination)
    if out is None:
        write_bytes(destination / ".gitignore", b"*\n")
    tables, figures = (sum(name.endswith(kind) for name in names) for kind in (".tex", ".pdf"))
    print(f"{tables} tables and {figures} figures are in {destination.resolve()}")
    if "index.html" in names:
        print(f"The report as one file: {(destination / 'index.html').resolve()}")
