"""The main scores of all studies as one metric, for `dvc exp show`.

Its table hides every metric but the first once a folder has about a thousand metrics and
parameters, and shows some thirty before that. So this is one text, and comes first in dvc.yaml.
"""

from collections.abc import Iterable
from pathlib import Path

from transferlab.report.published_summary import PublishedSummary
from transferlab.storage import write_json


def write_main_scores(reports: Path, summaries: Iterable[PublishedSummary]) -> None:
    lines = [
        f"{summary['study']} {headline['scores']}"
        for summary in summaries
        for headline in summary["headlines"]
    ]
    write_json(reports / "main-scores.json", {"main scores": "\n".join(lines)})
