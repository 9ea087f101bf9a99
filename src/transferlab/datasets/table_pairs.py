"""Public tables, each cut into a source and a target, as the data frames that a user would have."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from transferlab.datasets import table_files as files
from transferlab.datasets.archives import read_tar, read_zip
from transferlab.datasets.domains import wine
from transferlab.datasets.user_files.layout import Task

if TYPE_CHECKING:
    import pandas as pd

Paths = Mapping[str, Path]


@dataclass(frozen=True)
class TablePair:
    source: "pd.DataFrame"
    target: "pd.DataFrame"
    label: str
    task: Task
    group: str | None = None


def _read(file: Path | bytes, names: str = "", **settings: Any) -> "pd.DataFrame":
    import pandas as pd

    stream = io.BytesIO(file) if isinstance(file, bytes) else file
    return pd.read_csv(stream, names=names.split() or None, **settings)


def _member(archive: Path, name: str) -> bytes:
    return read_zip(archive, f"({name})")[name,]


def _cut(rows: "pd.DataFrame", is_target: Any, drop: str, *about: Any) -> TablePair:
    rows = rows.drop(columns=drop.split())
    return TablePair(rows[~is_target], rows[is_target], *about)


def adult(paths: Paths) -> TablePair:
    names = (
        "age workclass fnlwgt education education-num marital-status occupation relationship "
        "race sex capital-gain capital-loss hours-per-week native-country income"
    )
    rows = _read(paths[files.ADULT.name], names, skipinitialspace=True)
    return _cut(rows, rows.sex == "Female", "sex", "income", "classification")


def heart(hospital: str, paths: Paths) -> TablePair:
    def of(name: str) -> "pd.DataFrame":
        names = "age sex cp trestbps chol fbs restecg thalach exang oldpeak slope ca thal num"
        rows = _read(paths[files.HEART[name].name], names, na_values="?")
        rows[["chol", "trestbps"]] = rows[["chol", "trestbps"]].replace(0, float("nan"))
        return rows.assign(disease=(rows.pop("num") > 0).map({True: "ill", False: "well"}))

    return TablePair(of("cleveland"), of(hospital), "disease", "classification")


def abalone(paths: Paths) -> TablePair:
    names = "sex length diameter height whole shucked viscera shell rings"
    rows = _read(paths[files.ABALONE.name], names)
    return _cut(rows, rows.sex == "I", "sex", "rings", "regression")


def parkinsons(paths: Paths) -> TablePair:
    rows = _read(paths[files.PARKINSONS.name])
    return _cut(rows, rows.sex == 1, "sex motor_UPDRS", "total_UPDRS", "regression", "subject#")


def shoppers(paths: Paths) -> TablePair:
    rows = _read(paths[files.SHOPPERS.name]).query("VisitorType != 'Other'")
    for code in ("OperatingSystems", "Browser", "Region", "TrafficType"):
        rows[code] = "c" + rows[code].astype(str)
    new = rows.VisitorType == "New_Visitor"
    return _cut(rows, new, "VisitorType", "Revenue", "classification")


def airfoil(paths: Paths) -> TablePair:
    rows = _read(paths[files.AIRFOIL.name], "frequency angle chord speed thickness sound", sep="\t")
    rows["sweep"] = rows.groupby(["angle", "chord", "speed"]).ngroup()
    return _cut(rows, rows.speed > 70, "speed", "sound", "regression", "sweep")


def housing(paths: Paths) -> TablePair:
    with paths[files.HOUSING.name].open("rb") as stream:
        rows = _read(read_tar(stream, files.HOUSING.name, r"(housing)\.csv")["housing",])
    inland = rows.ocean_proximity == "INLAND"
    return _cut(rows, inland, "ocean_proximity", "median_house_value", "regression")


def bank(paths: Paths) -> TablePair:
    rows = _read(_member(paths[files.BANK.name], "bank-additional-full.csv"), sep=";")
    # The rows are in order of date, so a year begins where the month steps back.
    months = rows.month.map("jan feb mar apr may jun jul aug sep oct nov dec".index)
    return _cut(rows, (months.diff() < 0).cumsum() > 0, "duration", "y", "classification")


def bikes(unit: str, paths: Paths) -> TablePair:
    rows = _read(_member(paths[files.BIKES.name], f"{unit}.csv"))
    return _cut(rows, rows.yr == 1, "yr instant casual registered", "cnt", "regression")


def students(paths: Paths) -> TablePair:
    rows = _read(_member(paths[files.STUDENTS.name], "student-por.csv"), sep=";")
    return _cut(rows, rows.school == "MS", "school G1 G2", "G3", "regression")


def wines(paths: Paths) -> TablePair:
    white, red = (_read(paths[file.name], sep=";") for file in wine.FILES)
    return TablePair(white, red, "quality", "regression")


DEVELOPMENT: dict[str, Callable[[Paths], TablePair]] = {
    "adult": adult,
    "shoppers": shoppers,
    "abalone": abalone,
    "airfoil": airfoil,
    "bike-hours": partial(bikes, "hour"),
    "bike-days": partial(bikes, "day"),
    "students": students,
}
"""The pairs on which the defaults of `compare` are settled."""
HELD_OUT: dict[str, Callable[[Paths], TablePair]] = {
    "bank": bank,
    "heart-hungary": partial(heart, "hungarian"),
    "heart-long-beach": partial(heart, "va"),
    "heart-switzerland": partial(heart, "switzerland"),
    "housing": housing,
    "parkinsons": parkinsons,
    "wine": wines,
}
"""These choose nothing."""
PAIRS = DEVELOPMENT | HELD_OUT
