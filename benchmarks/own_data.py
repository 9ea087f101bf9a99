"""`transferlab compare` on real data: its time and memory, and how good its pick is on unseen rows.

    python benchmarks/own_data.py [tickets] [wine] [photos]

The peers are the other methods, each refitted on all labels and scored on the same unseen rows.
"""

import io
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from transferlab.studies.context import Context
from transferlab.studies.own.example_files import stored_examples
from transferlab.studies.own.protocol import Fold, Learner, as_metric, row_losses

import transferlab
from transferlab.datasets.archives import read_tar, read_zip
from transferlab.datasets.domains import newsgroups, wine
from transferlab.datasets.download import fetch
from transferlab.datasets.objects import caltech101
from transferlab.datasets.sources import Sources
from transferlab.datasets.user_files.layout import Columns
from transferlab.datasets.user_files.new_rows import read_new_rows
from transferlab.methods.problem import scores_of
from transferlab.pipeline.plan import make_plan

RANDOM = np.random.default_rng(0)


def files_of(dataset):
    return {file.name: fetch(Sources(Path()).locate(file)) for file in dataset.FILES}


def compare(title, out, *arguments):
    started = time.perf_counter()
    command = ["transferlab", "compare", "--out", out, "--json", *arguments]
    verdict = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    seconds = time.perf_counter() - started
    stages = json.loads((out / "reports/own/provenance.json").read_text())["stages"]
    memory = max(stage["peak_memory_mb"] for stage in stages.values())
    print(
        f"{title}: {seconds:.0f} s, largest job {memory} MB; {verdict['verdict']}, "
        f"{verdict['recommended']}, expected {verdict['score']:.3f}"
    )


def every_method(out, unseen, label):
    """Each method's score on `unseen`, which passes through the study's own feature jobs."""
    jobs = make_plan(out).studies["own"].jobs
    inputs = {name: out / "results" / path for name, path in jobs[-1].inputs.items()}
    context, examples = Context({}, inputs, {}, out, out), stored_examples(inputs["data"])
    columns = Columns.model_validate(jobs[-1].parameters["layout"]["columns"])
    table, truth, scores = read_new_rows(unseen, columns).table, unseen[label].to_numpy(), {}
    if examples.classes:
        truth = np.array([examples.class_names.index(name) for name in truth])
    for method in jobs[-1].parameters["described"]:
        everything = Fold(0, 0, truth[:0], examples.labelled, examples.source, examples.unlabelled)
        fitted = Learner(context, examples, method).fit(everything)
        features = fitted.featuriser.transform(fitted.featuriser.count(table))
        losses = row_losses(scores_of(fitted.model, features, examples.classes), truth)
        scores[method["name"]] = as_metric(losses.mean(), examples)
    print("  on unseen rows:", ", ".join(f"{name} {score:.3f}" for name, score in scores.items()))


def tables(top, name, target, sources, label):
    target = target.sample(frac=1, random_state=0)
    target[:60].to_csv(top / "new.csv", index=False)
    for title, source in sources.items():
        source.to_csv(top / "old.csv", index=False)
        out = top / f"{name} {title}"
        files = "--target", top / "new.csv", "--source", top / "old.csv"
        compare(f"{name}, {title}", out, *files, "--label", label)
        every_method(out, target[60:], label)


def tickets(top):
    """Four topics. The new product is one group of each; the old one is the other groups."""
    with files_of(newsgroups)[newsgroups.ARCHIVE.name].open("rb") as stream:
        posts = read_tar(stream, "posts", r"20news-bydate-(\w+)/([^/]+)/(\d+)")
    rows = [(post.decode("latin-1").partition("\n\n")[2], key[1]) for key, post in posts.items()]
    posts = pd.DataFrame(rows, columns=["text", "group"])
    posts["topic"] = (
        posts.group.str.split(".").str[0].replace({"alt": "talk", "soc": "talk", "misc": "comp"})
    )
    is_new = posts.pop("group").isin(
        ["comp.graphics", "rec.autos", "sci.med", "talk.politics.guns"]
    )
    old = posts[~is_new].sample(frac=1, random_state=0)
    # There are too few posts for 20,000 rows, so some come again without their beginning.
    old = pd.concat([old, old.assign(text=old.text.str[100:])])[:20_000]
    shuffled = old[:2000].assign(topic=RANDOM.permutation(old.topic[:2000]))
    sources = {"20,000 rows": old, "2,000 rows": old[:2000], "shuffled": shuffled}
    tables(top, "tickets", posts[is_new], sources, "topic")


def wines(top):
    white, red = (pd.read_csv(path, sep=";") for path in files_of(wine).values())
    shuffled = white.assign(quality=RANDOM.permutation(white.quality))
    tables(top, "wine", red.drop_duplicates(), {"white": white, "shuffled": shuffled}, "quality")


def photos(top):
    """Five photos of each of ten classes; five more of each, and of four other classes, unseen."""
    (inner,) = read_zip(files_of(caltech101)[caltech101.ARCHIVE.name], r"(\w+)\.tar\.gz").values()
    members = read_tar(io.BytesIO(inner), "photos", r"([^/]+)/([^/]+)\.jpg")
    names = sorted({name for name, _ in members})[4::7]
    for (name, stem), content in members.items():
        if name in names and (number := int(stem[-4:])) <= 10:
            part = "strangers" if name in names[10:] else "photos" if number <= 5 else "unseen"
            (top / part / name).mkdir(parents=True, exist_ok=True)
            (top / part / name / f"{stem}.jpg").write_bytes(content)
    compare("photos", top / "study", "--target", top / "photos")
    model = transferlab.load(top / "study")
    known, strangers = model.describe(top / "unseen"), model.describe(top / "strangers")
    right = np.mean([Path(row.path).parent.name == row.prediction for row in known.itertuples()])
    print(
        f"  on unseen photos: accuracy {right:.3f}; unsure of {known.unsure.mean():.0%} of them, "
        f"and of {strangers.unsure.mean():.0%} of photos of other classes"
    )


if __name__ == "__main__":
    cases = {"tickets": tickets, "wine": wines, "photos": photos}
    for case in sys.argv[1:] or cases:
        with tempfile.TemporaryDirectory() as folder:
            cases[case](Path(folder))
