"""Copying finished summaries to their stable paths under reports/."""

import hashlib
import shutil
from collections.abc import Collection
from pathlib import Path

from transferlab.datasets.checksums import content_checksum
from transferlab.pipeline.current_model import change_since_publishing
from transferlab.pipeline.fingerprint import Fingerprinter
from transferlab.pipeline.method_notes import method_tables
from transferlab.pipeline.plan import Plan
from transferlab.pipeline.provenance import study_record
from transferlab.pipeline.store import PROVENANCE, UNREADABLE, Store, remove_empty_folders
from transferlab.report.main_scores import write_main_scores
from transferlab.report.pages import write_pages
from transferlab.report.published_summary import PublishedSummary
from transferlab.storage import read_json, write_bytes, write_json


def publish_study(folder: Path, plan: Plan, study: str) -> None:
    store, jobs = Store(folder), plan.studies[study].jobs
    store.require_intact(jobs[-1].path)
    record = study_record(plan.studies[study], store)
    destination, files = folder / "reports" / study, store.record(jobs[-1].path)["files"]
    for name in set(_published_files(destination)) - set(files):
        (destination / name).unlink(missing_ok=True)
    for name in files:
        write_bytes(destination / name, (store.results / jobs[-1].path / name).read_bytes())
    write_json(destination / PROVENANCE, record)
    store.shelve_others(study, {job.path for job in jobs})


def publish_report(folder: Path, plan: Plan, failed: Collection[str] = ()) -> None:
    """A failed study's earlier results are withdrawn, unless they hold today's model."""
    store, studies = Store(folder), [study for study in plan.studies if study not in failed]
    for study in studies:
        publish_study(folder, plan, study)
    for removed in list(store.results.glob("*/")):
        if removed.name not in plan.studies:
            store.shelve_others(removed.name, ())
    kept = [
        study
        for study in failed
        if plan.studies[study].settings.saves_model and not change_since_publishing(folder, study)
    ]
    for record in list((folder / "reports").glob(f"*/{PROVENANCE}")):
        if record.parent.name not in (*studies, *kept) and _was_published_there(record.parent):
            _withdraw(record.parent)
    summaries = [read_json(folder / "reports" / study / "summary.json") for study in studies]
    _publish_overview(folder, plan, summaries)
    write_pages(folder / "reports", summaries, method_tables(folder, plan), sorted(failed))
    write_main_scores(folder / "reports", summaries)


def _publish_overview(folder: Path, plan: Plan, summaries: list[PublishedSummary]) -> None:
    """Drawing takes seconds, so the figures are kept until a summary or the code changes."""
    studies = [summary["study"] for summary in summaries]
    # Whoever has come for a model has no use for a picture of the pipeline's rules.
    shown = [study for study in studies if not plan.studies[study].settings.saves_model]
    graphs = [read_json(folder / "reports" / study / PROVENANCE)["graph"] for study in shown]
    edges = sorted({(start, end) for graph in graphs for start, end in graph})
    code = Fingerprinter(folder).of(["transferlab.report.overview"])
    drawn = Store(folder).private / "overview"

    def receipt() -> Path:
        """Named after the figures and all that they are made from, so an edit to either shows."""
        figures = drawn.is_dir() and content_checksum(drawn)
        state = summaries, edges, code.digest, code.libraries, figures
        return drawn / f".{hashlib.sha256(repr(state).encode()).hexdigest()}"

    if not receipt().exists():
        shutil.rmtree(drawn, ignore_errors=True)
        drawn.mkdir(parents=True)
        if edges:
            from transferlab.report.overview import draw_overview

            draw_overview(summaries, edges, drawn)
        write_bytes(receipt(), b"")
    destination = folder / "reports" / "overview"
    destination.mkdir(parents=True, exist_ok=True)
    # Release 0.1 also published each as a PDF, which would now go stale.
    for name in ("distance.svg", "graph.svg", "distance.pdf", "graph.pdf", "gains.pdf"):
        if (drawn / name).exists():
            write_bytes(destination / name, (drawn / name).read_bytes())
        else:
            (destination / name).unlink(missing_ok=True)


def _was_published_there(destination: Path) -> bool:
    """False for a copy that somebody has made of a study's folder, under another name."""
    try:
        return bool(read_json(destination / "summary.json")["study"] == destination.name)
    except UNREADABLE:
        return False


def _withdraw(destination: Path) -> None:
    """Delete what was published here, and nothing that somebody else put beside it."""
    if published := _published_files(destination):
        for name in [*published, PROVENANCE]:
            (destination / name).unlink(missing_ok=True)
        remove_empty_folders(destination)


def _published_files(destination: Path) -> list[str]:
    try:
        names = list(map(str, read_json(destination / PROVENANCE)["files"]))
    except UNREADABLE:
        return []
    inside = destination.resolve()
    return [name for name in names if (destination / name).resolve().is_relative_to(inside)]
