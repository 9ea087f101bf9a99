"""Options that more than one command takes."""

from typing import Annotated

import typer

Encoding = Annotated[
    str | None,
    typer.Option(help="Of text files, such as windows-1251. By default it is told from the file."),
]
Cores = Annotated[int | None, typer.Option(min=1, help="By default, all.")]
