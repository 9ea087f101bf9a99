"""The errors that are shown to people as one line, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class TransferlabError(Exception):
    """Something that the user can put right. The message names the cause."""


class ParameterError(TransferlabError):
    """A wrong value in params.yaml, at a dotted path."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(f"params.yaml: {path}: {problem}" if path else f"params.yaml: {problem}")

    def __reduce__(self) -> tuple[object, ...]:
        """So that it can pass between processes, though it is not made from its message."""
        return TransferlabError, self.args


def first_line(error: Exception) -> str:
    """A library's error, short enough to quote."""
    return (str(error).strip() or type(error).__name__).splitlines()[0]


def unknown(what: str, given: object, choices: Iterable[str]) -> str:
    """Say that `given` is not among `choices`, and which of them is nearest."""
    valid = sorted(choices)
    if not valid:
        return f"unknown {what} {given!r}; none is accepted here"
    nearest = get_close_matches(str(given), valid, n=1, cutoff=0)[0]
    return f"unknown {what} {given!r}; did you mean {nearest!r}? (valid: {', '.join(valid)})"
