"""The report's two pages, made from what the studies have published."""

import base64
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from transferlab.report.guide import guide
from transferlab.report.tables import TextTable, markdown_text
from transferlab.storage import read_json, write_bytes


def write_pages(reports: Path, studies: Sequence[str], failed: Sequence[str] = ()) -> None:
    environment = Environment(
        loader=PackageLoader("transferlab.report"),
        autoescape=select_autoescape(["html.jinja"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # Autoescaping makes the parameters safe; the default would spell out every < and ' as well.
    environment.filters["json"] = lambda value: json.dumps(value, indent=1, ensure_ascii=False)
    environment.filters["text"] = markdown_text
    environment.filters["embedded"] = lambda path: _embedded(reports / path)
    sections = [_section(reports / study) for study in studies]
    overview = {path.stem for path in (reports / "overview").glob("*.svg")}
    advice = guide(read_json(reports / study / "summary.json") for study in studies)
    has_gains = any(section["gains"] for section in sections)
    for page in ("index.html", "README.md"):
        text = environment.get_template(f"{page}.jinja").render(
            wording=_wording(sections),
            studies=sections,
            failed=failed,
            guide=advice,
            overview=overview,
            has_gains=has_gains,
        )
        write_bytes(reports / page, text.encode())


def _wording(sections: Sequence[Mapping[str, object]]) -> dict[str, str]:
    """A gain over a study's `reference` is not one of transfer, and must not be called so."""
    named = [f"{one['reference']} in {one['study']}" for one in sections if "reference" in one]
    usual = "target-only, the same learner on the labelled target data alone"
    if not named:
        title, yardstick, gains_over = "Does transfer help?", usual, "target-only"
    elif len(named) < len(sections):
        title, gains_over = "Does transfer help?", "target-only or the study's reference"
        yardstick = f"{usual}, except where a study names its reference ({'; '.join(named)})"
    else:
        title, gains_over = "Which method is better?", "the reference"
        yardstick = f"its study's reference ({'; '.join(named)})"
    sentence = f"Each method is compared with {yardstick}."
    return {"title": title, "yardstick": sentence, "gains_over": gains_over}


def _section(folder: Path) -> dict[str, object]:
    summary, provenance = (read_json(folder / f"{name}.json") for name in ("summary", "provenance"))
    if failed := provenance["failed_methods"]:
        summary["findings"].insert(0, f"Failed, and so left out: {', '.join(failed)}.")
    tables = [TextTable(**table) for table in summary["tables"]]
    return {"lists": [], **summary, "tables": tables, "provenance": provenance}


def _embedded(path: Path) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(path.read_bytes()).decode()}"
