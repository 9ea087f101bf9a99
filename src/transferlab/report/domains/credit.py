"""A transductive method's gain, parted into what the source adds and what unlabelled rows add."""

from collections.abc import Mapping
from dataclasses import replace

from transferlab.options import MethodOptions
from transferlab.report.results import Results
from transferlab.report.score_tables import verdict_cells
from transferlab.report.section import Section
from transferlab.report.tables import TextTable


def with_uncredited(results: Results, options: Mapping[str, MethodOptions]) -> Results:
    """Marks the methods whose baseline lacks their unlabelled rows, or their learner."""
    names = [n for n in _learn_from_both(results, options) if options[n].without_source is None]
    # A source's model that is only there as the baseline of adapting has no like one of its own.
    names += [
        name
        for name, baseline in results.baselines.items()
        if {name, baseline} <= options.keys()
        and not (options[name].uses_target_labels or options[name].transductive)
        and options[name].baseline_learner not in (None, options[baseline].baseline_learner)
    ]
    return replace(results, uncredited=names)


def add_credit(section: Section, results: Results, options: Mapping[str, MethodOptions]) -> None:
    results = replace(results, reference=None)
    section.findings += [
        f"The gain of {name} is not counted as transfer: it may come from the unlabelled rows, "
        "and the method declares no settings `without_source` to tell."
        for name in results.uncredited
        if options[name].transductive
    ]
    verdicts = {(c.task, c.budget, c.method): c.verdict for c in results.comparisons}
    rows = []
    for name in _learn_from_both(results, options):
        alone = results.baseline(name)
        cases = [c for c in results.cases() if {(*c, name), (*c, alone)} <= verdicts.keys()]
        if name in results.uncredited or not cases:
            continue
        by_source, by_rows = (
            sum(verdicts[*case, method].outcome == "helps" for case in cases)
            for method in (name, alone)
        )
        section.findings.append(
            f"In {name}, the source helps in {by_source} of {len(cases)} cases. Without it, "
            f"learning from the unlabelled rows helps in {by_rows}, which is not transfer."
        )
        rows += [
            [task, f"{budget:g}", name, part, *verdict_cells(verdicts[task, budget, method])]
            for task, budget in cases
            for part, method in (("the source", name), ("unlabelled rows", alone))
        ]
    if rows:
        columns = ["task", results.budget_name, "method", "from", "gain", "low", "high", "verdict"]
        note = (
            "The source's gain is against the same method with the same unlabelled rows and no "
            "source; only that is transfer. The other gain is that baseline's, against its learner "
            "on the labelled target rows alone."
        )
        title = "What the source adds, and what unlabelled rows add"
        section.tables.append(TextTable("credit", title, columns, rows, note, folded=True))


def _learn_from_both(results: Results, options: Mapping[str, MethodOptions]) -> list[str]:
    """The methods that have a source and unlabelled rows, besides the target's labels."""
    return [
        name
        for name in results.methods
        if (own := options[name]).transductive and own.uses_source and own.uses_target_labels
    ]
