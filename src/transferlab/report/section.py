"""A study's part of the report, as the files that are published under `reports/<study>/`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from transferlab.report.findings import answers, task_findings
from transferlab.report.results import Results
from transferlab.report.score_figures import scores_by_method
from transferlab.report.score_tables import gain_table, score_tables
from transferlab.report.style import save_figure
from transferlab.report.tables import TextTable
from transferlab.storage import write_bytes, write_json

SUMMARY_FORMAT = 1
COLUMNS = ["study", "task", "method", "budget", "repeat", "transductive", "metric", "value"]


class Section:
    """Starts with what every study shows. A kind of study adds its own tables and figures."""

    def __init__(self, folder: Path, study: str, results: Results, protocol: Sequence[str]) -> None:
        self._folder, self._study, self._results = folder, study, results
        self._protocol = list(protocol)
        self._figures: list[dict[str, str]] = []
        self.answers = answers(results)
        self.findings = task_findings(results)
        self.lead: list[str] = []
        """Sentences for the very top of the report."""
        self.further_results: list[Results] = []
        """Scores with tables of their own, which are published beside the others."""
        self.distances: dict[str, float] = {}
        self.tables: list[TextTable] = [*score_tables(results), gain_table(results)]
        self.add_figure(
            "scores",
            scores_by_method(results),
            f"Each method's {results.metric} at the smallest budget. Faint dots are repeats.",
        )

    def add_figure(self, name: str, figure: Figure, caption: str) -> None:
        save_figure(figure, self._folder / "figures", name)
        self._figures.append({"name": name, "caption": caption})

    def write(self) -> None:
        self._write_scores()
        for table in self.tables:
            forms = {"csv": table.as_csv(), "md": table.as_markdown(), "tex": table.as_latex()}
            for suffix, text in forms.items():
                write_bytes(self._folder / "tables" / f"{table.name}.{suffix}", text.encode())
        summary = {
            "format": SUMMARY_FORMAT,
            "study": self._study,
            "metric": self._results.metric,
            "budget_name": self._results.budget_name,
            "answers": self.answers,
            **({"lead": self.lead} if self.lead else {}),
            "protocol": self._protocol,
            "findings": self.findings,
            "gains": [asdict(gain) for part in self._every_result for gain in part.comparisons],
            "distances": self.distances,
            "figures": self._figures,
            "tables": [asdict(table) for table in self.tables],
        }
        write_json(self._folder / "summary.json", summary)

    @property
    def _every_result(self) -> list[Results]:
        return [self._results, *self.further_results]

    def _write_scores(self) -> None:
        results = self._results
        scores = pd.concat(part.scores for part in self._every_result).assign(study=self._study)
        scores = scores.sort_values(["task", "method", "budget", "repeat", "metric"])
        scores["budget"] = scores["budget"].map("{:g}".format)
        scores[COLUMNS].to_csv(self._folder / "results.csv", index=False, lineterminator="\n")
        means = scores.groupby(["task", "metric", "budget", "method"], sort=False)["value"].mean()
        metrics: dict[str, dict[str, dict[str, dict[str, float]]]] = {}
        lines = ["case,mean"]
        for (task, metric, budget, method), mean in means.round(6).items():
            by_budget = metrics.setdefault(task, {}).setdefault(metric, {})
            by_budget.setdefault(budget, {})[method] = mean
            if metric == results.metric_of(task):
                lines.append(f"{task} {budget} {method},{mean}")
        write_json(self._folder / "metrics.json", metrics)
        write_bytes(self._folder / "means.csv", "\n".join([*lines, ""]).encode())
