"""What each of fine-tuning's three tricks adds, against fine-tuning with none."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from textwrap import fill

from matplotlib.figure import Figure

from transferlab.evaluation.verdicts import Verdict
from transferlab.methods.fewshot.classifiers import finetune
from transferlab.report.results import Results
from transferlab.report.score_tables import verdict_cells
from transferlab.report.section import Section
from transferlab.report.style import BLACK, OUTCOME_STYLES, legend_below, panels
from transferlab.report.tables import TextTable
from transferlab.studies.fewshot.evaluate import SolveEpisodes

SWITCHES = {"from_prototypes", "similarity", "entropy"}
TITLE_LETTERS = 26


Row = tuple[tuple[str, float], str, Verdict]
"""A task with its shots, the tricks, and what they gain."""


def _tricks(options: finetune.Options) -> str:
    used = {
        "prototypes": options.from_prototypes,
        options.similarity: options.similarity != "dot",
        "entropy (transductive)": options.entropy > 0,
    }
    return " + ".join(name for name, on in used.items() if on)


def _other_settings(job: SolveEpisodes) -> set[tuple[object, ...]]:
    """Its encoders and its other options. A sweep of the entropy's weight alone adds nothing."""
    return {
        (one.network, one.backbone, setting.options.model_dump_json(exclude=SWITCHES))
        for one, setting in zip(job.sets, job.method.settings, strict=True)
    }


def add_ablation(section: Section, results: Results, evaluations: Iterable[SolveEpisodes]) -> None:
    """Methods belong to it if they differ from the one with no trick in the tricks alone."""
    tricks, rest = {}, {}
    for job in evaluations:
        every = [setting.options for setting in job.method.settings]
        used = {_tricks(options) for options in every if isinstance(options, finetune.Options)}
        if len(used) == 1:
            tricks[job.method.name], rest[job.method.name] = used.pop(), _other_settings(job)
    plain = next((name for name in tricks if not tricks[name]), None)
    variants = [name for name in tricks if plain and tricks[name] and rest[name] == rest[plain]]
    if not plain or not variants:
        return
    variants.sort(key=lambda name: (name in results.transductive, len(tricks[name])))
    found = [
        (case, tricks[name], results.compare(*case, name, plain, len(variants)))
        for case in results.cases()
        if results.values(*case, plain) is not None
        for name in variants
    ]
    note = f"Paired 95% intervals against {plain}, over seeds and episodes."
    rows = [[task, f"{shots:g}", name, *verdict_cells(v)] for (task, shots), name, v in found]
    columns = ["task", "shots", "tricks", "gain", "low", "high", "verdict"]
    section.tables.append(TextTable("ablation", "The ablation", columns, rows, note, folded=True))
    caption = f"What the tricks add to fine-tuning. {note}"
    section.add_figure("ablation", _figure(found, results), caption)
    gains = [verdict.gain for *_, verdict in found]
    section.findings.append(
        f"Against fine-tuning with no trick, the {len(variants)} combinations of tricks change "
        f"accuracy by {min(gains):+.3f} to {max(gains):+.3f} across tasks and shots."
    )


def _figure(found: Sequence[Row], results: Results) -> Figure:
    cases = [(case, list(rows)) for case, rows in groupby(found, key=lambda row: row[0])]
    figure, every = panels(len(cases), 1.1 + 0.2 * len(cases[0][1]), sharey=True, width=10)
    for axes, ((task, shots), rows) in zip(every, cases, strict=True):
        for row, (_, _, verdict) in enumerate(rows):
            colour, marker = OUTCOME_STYLES[verdict.outcome]
            low, high = verdict.interval or (verdict.gain, verdict.gain)
            axes.hlines(row, 100 * low, 100 * high, color=colour)
            axes.plot(
                100 * verdict.gain, row, marker, color=colour, markersize=4, label=verdict.outcome
            )
        axes.axvline(0, color=BLACK, linewidth=0.8)
        axes.set_yticks(range(len(rows)), [name for _, name, _ in rows], fontsize=8)
        # On one line, a long name would run into the next panel's.
        title = f"{fill(task, TITLE_LETTERS)}\n{results.budget_label(shots)}"
        axes.set(title=title, xlabel="points of accuracy", ylim=(len(rows) - 0.5, -0.5))
        axes.locator_params(axis="x", nbins=4)
    figure.set_layout_engine("constrained", wspace=0.08, hspace=0.08)
    legend_below(figure, len(OUTCOME_STYLES))
    return figure
