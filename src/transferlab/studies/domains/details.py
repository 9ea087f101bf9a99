"""What an evaluation job tells its summary, besides the scores."""

from typing import TypedDict

DETAILS_FILE = "details.json"


class BoostingRecord(TypedDict):
    """Of a boosted method's first fit."""

    target_errors: list[float]
    source_shares: list[float]
    rows: list[int]
    """The source's, from the most trusted."""
    weights: list[float]


class Details(TypedDict):
    boosting: BoostingRecord | None
    chosen: list[tuple[float, str]]
    """For a method that picks among others: the budget and the pick of each fit."""
    skipped: dict[str, str]
    """The budgets that the task cannot meet, each with the reason."""
