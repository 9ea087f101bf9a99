"""What each of a study's methods is, for its report.

That is read from docstrings, which no job's key covers. So it is done when publishing.
"""

import ast
import json
from functools import cache
from pathlib import Path

from transferlab.pipeline.fingerprint import PACKAGE_PARENT
from transferlab.pipeline.plan import Plan, PlannedStudy
from transferlab.report.tables import TextTable

COLUMNS = ["method", "what it is", "set in params.yaml"]
NOTE = "A name with a + joins an encoder, or a kind of features, to a method."


def method_tables(folder: Path, plan: Plan) -> dict[str, TextTable]:
    @cache
    def described(module: str) -> str:
        top = PACKAGE_PARENT if module.startswith("transferlab.") else folder
        file = top.joinpath(*module.split(".")).with_suffix(".py")
        text = ast.get_docstring(ast.parse(file.read_bytes())) if file.is_file() else None
        return " ".join((text or "No description.").split("\n\n")[0].replace("`", "").split())

    def table(study: PlannedStudy) -> TextTable:
        rows = [
            [", ".join(names), described(module), settings]
            for (module, settings), names in _names(study).items()
        ]
        note = NOTE * any("+" in names for names, *_ in rows)
        return TextTable("about", "What each method is", COLUMNS, rows, note, folded=True)

    return {name: table(study) for name, study in plan.studies.items()}


def _names(study: PlannedStudy) -> dict[tuple[str, str], dict[str, None]]:
    """Of its methods and encoders, by their modules and settings."""
    found: dict[tuple[str, str], dict[str, None]] = {}
    for job in study.jobs:
        match job.fields.get("method" if job.method else "encoder"):
            case {"name": str(name), "module": str(module)}:
                places = [("methods", name), ("classifiers", name.rpartition("+")[2])]
                settings = _settings(study, places if job.method else [("encoders", name)])
                found.setdefault((module, settings), {})[name] = None
    return found


def _settings(study: PlannedStudy, places: list[tuple[str, str]]) -> str:
    for block, name in places:
        entries = study.written.get(block)
        if isinstance(entries, dict) and isinstance(entry := entries.get(name), dict):
            settings = {key: value for key, value in entry.items() if key != "use"}
            return json.dumps(settings, ensure_ascii=False)[1:-1].replace('"', "")
    return ""
