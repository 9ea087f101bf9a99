"""A column of paths is images, however the paths are written."""

import json
import shutil
import unicodedata
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image

from tests.support.pictures import photo
from tests.support.user_files import as_text, saved
from transferlab.datasets.files import Local
from transferlab.datasets.user_files.image_cells import Reference
from transferlab.datasets.user_files.image_places import image_folders
from transferlab.datasets.user_files.tables import Outlook, read_tables
from transferlab.errors import TransferlabError

NAMES = [f"café {number}.jpg" for number in range(12)]
LABELS = ["a", "b"] * 6


@pytest.fixture
def top(tmp_path):
    (folder := tmp_path / "project/photos").mkdir(parents=True)
    for number, name in enumerate(NAMES):
        photo(number).save(folder / name)
    return folder.parent


def read(folder, cells, **columns):
    rows = [["image", "label", *columns], *zip(cells, LABELS, *columns.values(), strict=True)]
    return read_tables(saved(folder, "rows.csv", as_text(rows)))


def files_of(dataset):
    return [path and path.resolve() for path in dataset.table.images.paths]


FORMS = {
    "relative": lambda top, name: f"photos/{name}",
    "dotted": lambda top, name: f"./../project/photos/{name}",
    "absolute": lambda top, name: top / "photos" / name,
    "backslashes": lambda top, name: f".\\photos\\{name}",
    "file URL": lambda top, name: (top / "photos" / name).as_uri(),
    "bare": lambda top, name: name,
    "other case": lambda top, name: f"Photos/{name.upper()}",
    "decomposed": lambda top, name: unicodedata.normalize("NFD", f" photos/{name} "),
    "another computer": lambda top, name: f"C:\\Users\\me\\Pictures\\{name}",
    "its file URL": lambda top, name: f"file:///C:/work/photos/{quote(name)}",
    "upload": lambda top, name: f"/data/upload/3/0a1b2c3d-{quote(name)}",
    "local files": lambda top, name: f"/data/local-files/?d={quote(f'work/photos/{name}', '')}",
    "its address": lambda top, name: f"http://localhost:8080/data/local-files/?d={quote(name)}",
}


@pytest.mark.parametrize("form", [*FORMS, "mixed"])
def test_each_way_of_writing_a_path_finds_its_file(top, form):
    ways = [FORMS[form]] * len(NAMES) if form in FORMS else FORMS.values()
    layout, dataset = read(top, [way(top, name) for way, name in zip(ways, NAMES, strict=False)])
    assert (layout.columns.images, layout.columns.left_out) == (["image"], [])
    assert files_of(dataset) == [top / "photos" / name for name in NAMES]


def test_a_data_frame_s_paths_start_at_the_working_directory(top, monkeypatch):
    monkeypatch.chdir(top)
    _, dataset = read_tables({"image": [Path("photos", n) for n in NAMES], "label": LABELS})
    assert files_of(dataset) == [top / "photos" / name for name in NAMES]


def test_missing_and_unreadable_files_are_named_with_their_rows(top):
    (top / "photos" / NAMES[2]).write_bytes((top / "photos" / NAMES[2]).read_bytes()[:900])
    with pytest.raises(
        TransferlabError, match=r"row 4, column 'image': .*café 2.jpg is not a read"
    ):
        read(top, NAMES)
    for name in NAMES[3], NAMES[7]:
        (top / "photos" / name).unlink()
    with pytest.raises(TransferlabError, match=r"row 5, .*'café 3.jpg' was not found.* row 9\."):
        read(top, NAMES)


def test_a_name_that_two_files_have_is_refused_unless_they_are_equal(top):
    shutil.copytree(top / "photos", top / "backup")
    assert len(set(files_of(read(top, NAMES)[1]))) == len(NAMES)
    photo(99).save(top / "backup" / NAMES[1])
    with pytest.raises(TransferlabError, match=r"row 3, .*could be .*backup.* or .*photos"):
        read(top, NAMES)


@pytest.mark.parametrize("start", ["", "D:/old/", "/data/local-files/?d="])
@pytest.mark.parametrize("folder_is_here", [True, False])
def test_a_missing_file_is_not_taken_from_another_folder(top, start, folder_is_here):
    if folder_is_here:
        (top / "dogs").mkdir()
        photo(99).save(top / "dogs/other.jpg")
    cells = [f"{start}photos/{name}" for name in NAMES[:-1]] + [f"{start}dogs/{NAMES[0]}"]
    with pytest.raises(TransferlabError, match="was not found"):
        read(top, cells)


def test_web_addresses_are_never_fetched(top):
    cells = [f"https://photos.example/{number}.jpg?size=2" for number in range(12)]
    with pytest.raises(TransferlabError, match=r"'image' is web addresses .* never fetched"):
        read(top, cells)
    with pytest.raises(TransferlabError, match=r"row 13, .* never fetched"):
        read(top, [*NAMES[:-1], cells[0]])


def test_names_of_files_that_are_not_here_leave_the_other_columns_usable(top):
    layout, _ = read(top, [f"scan{n}.png" for n in range(12)], size=np.arange(12) / 7)
    assert layout.columns.used == ["size"]
    assert "none of which was found" in layout.columns.left_out[0].reason


def test_blank_cells_are_rows_with_no_image_and_no_copies_of_each_other(top):
    _, dataset = read(top, ["", "n/a", *NAMES[2:]], size=np.arange(12) / 7)
    assert dataset.table.images.is_present.tolist() == [False] * 2 + [True] * 10
    assert len(set(dataset.groups)) == 12
    assert "no image in 'image' in rows 2, 3" in " ".join(dataset.notices)


def test_copies_of_a_photo_stay_together_and_other_rows_do_not(top):
    photo(0).resize((120, 90)).save(top / "photos/small.png")
    _, dataset = read(top, [*NAMES[:10], "small.png", NAMES[1]], shop=[*"xxxyyyxxxyyy"])
    assert dataset.groups.tolist() == [*range(10), 0, 1]


def test_a_second_column_of_the_same_files_is_left_out(top):
    layout, _ = read(top, NAMES, path=[f"photos/{name}" for name in NAMES])
    assert layout.columns.images == ["image"]
    assert layout.columns.left_out[0].reason == "the same images as 'image'"


def test_sizes_are_those_of_the_upright_file(top):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo(0).resize((3000, 2000)).save(top / "photos" / NAMES[0], exif=exif)
    sizes = read(top, [*NAMES[:-1], ""])[1].table.images.sizes()
    np.testing.assert_array_equal(sizes[[0, 1, -1]], [[2000, 3000], [200, 150], [np.nan] * 2])


def test_copies_have_places_of_their_own_inside_their_folder():
    cells = ["a/x.jpg", "/a/x.jpg", "../a/x.jpg", ".a/x.jpg", "_.a/x.jpg", "/data/upload/a/x.jpg"]
    places = [Reference.of(cell).copy for cell in cells]
    assert len(set(places)) == len(cells)
    assert not any(part.startswith((".", "/")) for place in places for part in place.parts)


def test_a_study_watches_the_folders_that_hold_images(top):
    (top / "tables").mkdir()
    tables = [Local("project/tables/rows.csv")]
    assert image_folders(tables, top.parent) == [Local("project/photos")]
    (top / "tables/rows.csv.images").mkdir()
    assert image_folders(tables, top.parent) == [Local("project/tables/rows.csv.images")]


@pytest.mark.parametrize("name", ["export.csv", "export.json"])
def test_label_studio_s_export_is_photos_and_tags(top, name):
    both = {"choices": ["dent", "rusté"]}
    rows = [
        {
            "annotation_id": number + 1,
            "annotator": number // 3,
            "choice": ["dent", both, "chip"][number % 3],
            "created_at": f"2026-03-04T10:{10 + number}:00.000000Z",
            "id": 100 + number,
            "image": f"/data/upload/1/0a1b2c3d-{quote(file)}",
            "lead_time": 3 + number % 5 / 7,
        }
        for number, file in enumerate(NAMES)
    ]
    cells = [[json.dumps(c) if c is both else c for c in row.values()] for row in rows]
    content = json.dumps(rows) if name.endswith("json") else as_text([rows[0], *cells])
    layout, dataset = read_tables(saved(top, name, content), label="choice", outlook=Outlook())
    assert (layout.columns.used, layout.time, layout.group) == (["image"], None, None)
    assert dataset.target.tags == ["chip", "dent", "rusté"]
    assert dataset.labels[:3].tolist() == [[0, 1, 0], [0, 1, 1], [1, 0, 0]]
