"""The job that summarises a study of a user's own data, and hands on its model."""

import shutil

from transferlab.datasets.table import Table
from transferlab.datasets.user_files.examples import Examples
from transferlab.datasets.user_files.names import listed
from transferlab.options import BASELINE
from transferlab.report.findings import harm
from transferlab.report.section import Section
from transferlab.storage import read_json, write_json
from transferlab.studies.own import details
from transferlab.studies.own.choice import Choice, choose
from transferlab.studies.own.example_files import stored_examples
from transferlab.studies.own.protocol import TASK, metric_name, source_rows_in_a_fold
from transferlab.studies.own.untyped import Context, gather
from transferlab.studies.own.verdict import in_words, transfers, verdict_of


def run(context: Context) -> None:
    parameters, examples = context.parameters, stored_examples(context.inputs["data"])
    folds = min(parameters["folds"], len(set(examples.groups[examples.labelled])))
    results = gather(
        context, [TASK], metric_name(examples), "share of labels", test_to_train=1 / (folds - 1)
    )
    choice = choose(context, examples)
    verdict = verdict_of(results, choice, examples)
    verdict |= {"data": _data(context, examples), "summary": in_words(verdict, parameters)}
    protocol = [
        *verdict["data"],
        f"Every method is scored on the same {folds} folds of the labelled target rows, dealt "
        f"{parameters['repeats'] * len(parameters['seeds'])} times. Intervals allow for the folds' "
        "overlap and for the number of methods.",
        *examples.notices,
    ]
    section = Section(context.output, parameters["study"], results, protocol)
    section.findings = verdict["summary"]
    section.answers = {
        "helps": verdict["summary"][0],
        "winner": f"{verdict['recommended']} (recommended)",
        "hurts": harm(results, transfers(results, choice)),
    }
    _add_details(section, context, examples, choice)
    section.write()
    write_json(context.output / "verdict.json", verdict)
    shutil.copytree(
        context.inputs["refit"], context.output / "model", ignore=shutil.ignore_patterns("job.json")
    )


def _data(context: Context, examples: Examples) -> list[str]:
    layout, backbone = context.parameters["layout"], context.parameters["backbone"]
    unit = "rows" if "columns" in layout else "images"
    task = f"Classification into {examples.classes} classes" if examples.classes else "Regression"
    label = f" of {layout['label']!r}" if "label" in layout else ""
    source = f" and {len(examples.source):,} usable source {unit}" if len(examples.source) else ""
    lines = [f"{task}{label}, with {len(examples.labelled):,} labelled target {unit}{source}."]
    if columns := layout.get("columns"):
        used = [
            f"{kind} {listed(columns[kind], 30)}"
            for kind in ("text", "categories", "numbers")
            if columns[kind]
        ]
        lines.append(f"Columns used: {'; '.join(used)}.")
        lines += [
            f"Left out: {entry['column']!r}, which is {entry['reason']}."
            for entry in columns["left_out"]
        ]
    count = source_rows_in_a_fold(examples, context.parameters["source_limit"])
    if count < len(examples.source):
        lines.append(
            f"For speed each fold draws {count:,} of the source {unit}; the final model gets all."
        )
    if backbone:
        revision = f" at revision {backbone['revision']}" if backbone["revision"] else ""
        lines.append(f"Backbone: {backbone['name']}{revision}.")
    return lines


def _add_details(section: Section, context: Context, examples: Examples, choice: Choice) -> None:
    name, labels = choice.recommended["name"], examples.labels[examples.labelled]
    held_out, names = choice.held_out[name], examples.class_names
    if examples.classes:
        ours, baseline = (details.confusion(choice.held_out[m], labels) for m in (name, BASELINE))
        section.tables.append(details.class_table(names, ours, baseline))
        caption = f"What {name} predicts for held-out rows, as the mean over the deals."
        section.add_figure("confusion", details.confusion_figure(names, ours), caption)
    else:
        figure = details.scatter_figure(held_out[0, :, 0], labels)
        section.add_figure("predictions", figure, f"What {name} predicts for held-out rows.")
    curve = details.curve_figure(
        read_json(context.inputs["curve"] / "curve.json"), metric_name(examples)
    )
    section.add_figure(
        "learning-curve", curve, "The score with fewer labels, to show what more might add."
    )
    table = Table.read(context.inputs["data"]) if len(examples.row_numbers) else None
    section.tables.append(details.mistake_table(examples, table, held_out))
    for method in choice.held_out:
        folder = context.inputs[f"scores/{method}.seed{context.parameters['seeds'][0]}"]
        if trust := read_json(folder / "details.json").get("trust"):
            section.tables.append(details.trust_table(examples, table, trust, method))
            break
