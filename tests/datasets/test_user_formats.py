"""What is particular to text files, workbooks and Parquet files."""
# ruff: noqa: RUF001

import io
import json
import tracemalloc
import zipfile

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.support.user_files import as_text, as_workbook, saved
from transferlab.datasets.user_files.new_rows import read_new_rows
from transferlab.datasets.user_files.sheet import read_sheet
from transferlab.datasets.user_files.tables import read_tables
from transferlab.errors import TransferlabError

ROWS = [["x", "label"], *([n * 1.3, "ab"[n % 2]] for n in range(12))]


def cells(path, name, **settings):
    return read_sheet(path, [name], are_known=True, **settings)[name].tolist()


@pytest.mark.parametrize("text", ["吭茨艾链", "é", "ш", "ไทย", "€", "ß", "한", "ע", "🙂", "नम"])
def test_short_utf_8_text_in_any_script_is_not_misread(tmp_path, text):
    assert cells(saved(tmp_path, "t.csv", f"a,b\n{text},1\n"), "a") == [text]


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp1252", ["Café très célèbre à Noël", "ça coûte 5 € déjà"]),
        ("cp1250", ["Proszę o zwrot pieniędzy", "Nie działa hasło, błąd połączenia"]),
        ("cp1251", ["Прошу вернуть деньги", "Не работает пароль"]),
        ("cp1253", ["Παρακαλώ επιστρέψτε τα χρήματα", "Ο κωδικός δεν λειτουργεί"]),
        ("cp1254", ["Şifrem çalışmıyor", "Ödeme yapılamadı, yardım edeceğiniz için"]),
        ("cp1256", ["أريد استرداد المال", "كلمة المرور لا تعمل"]),
        ("cp932", ["返金をお願いします", "パスワードが使えません"]),
        ("gbk", ["请退还我的款项", "密码无法使用"]),
        ("cp949", ["환불을 부탁드립니다", "비밀번호가 맞지 않습니다"]),
    ],
)
def test_a_code_page_is_detected_and_named(tmp_path, encoding, texts):
    content = as_text([["text", "n"], *([text, 1] for text in texts * 5)]).encode(encoding)
    sheet = read_sheet(saved(tmp_path, "t.csv", content), ["text", "n"])
    assert sheet["text"].tolist() == texts * 5
    assert "is not in UTF-8" in sheet.notices[0]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["счёт", "сбой", "цена"]),
        ("cp1254", ["şikayet", "ödeme", "değişim"]),
        ("cp1256", ["خطأ", "فاتورة", "سعر"]),
        ("cp932", ["請求", "故障", "価格"]),
        ("gbk", ["账单", "故障", "价格"]),
        ("cp950", ["帳單", "故障", "價格"]),
        ("cp949", ["청구", "고장", "가격"]),
    ],
)
def test_one_new_row_is_in_unicode_or_the_training_rows_code_page(tmp_path, encoding, words):
    rows = [["x", "kind", "label"], *([n / 7, words[n % 3], words[n % 2]] for n in range(30))]
    columns = read_tables(saved(tmp_path, "t.csv", as_text(rows).encode(encoding)))[0].columns
    assert columns.code_page
    for used in (encoding, "utf-8", "utf-16"):
        new = saved(tmp_path, "new.csv", f"x,kind\n5,{words[0]}\n".encode(used))
        assert read_new_rows(new, columns).table.levels(0) == [f"kind={words[0]}"]


def test_a_given_encoding_is_used_or_refused(tmp_path):
    path = saved(tmp_path, "t.csv", "a,b\nшлюз,1\n".encode("koi8-r"))
    assert cells(path, "a", encoding="koi8-r") == ["шлюз"]
    for encoding, message in (("utf-8", "is not in utf-8"), ("klingon", "no encoding called")):
        with pytest.raises(TransferlabError, match=message):
            cells(path, "a", encoding=encoding)


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ('a\tb\n"open quote\tx\nsecond\ty\nis 15"\tx\n', ['"open quote', "second", 'is 15"']),
        ('a\tb\n"Hi" she said\tx\nsecond\ty\n', ['"Hi" she said', "second"]),
        ('b, a\nx, "one, two"\ny, "and, ""so"""\n', ["one, two", 'and, "so"']),
        ("sep=;\rb;a\rx;1\ry\rz;3;;\r", ["1", "", "3"]),
    ],
)
def test_quotation_marks_and_uneven_rows(tmp_path, content, first):
    assert cells(saved(tmp_path, "t.txt", content), "a") == first


def test_a_merged_label_counts_for_each_of_its_rows(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(as_workbook([["a", "team"], [1, "x"], [2], [4, "y"]])))
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "t.xlsx")
    assert cells(tmp_path / "t.xlsx", "team") == ["x", "x", "y"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"B5": "#REF!"}, "row 5, column 'label': '#REF!' is a spreadsheet's error"),
        ({"B5": "#N/A"}, "row 5, column 'label': '#N/A' is a spreadsheet's error"),
        ({"A6": "#DIV/0!"}, "row 6, column 'x': '#DIV/0!' is a spreadsheet's error"),
        ({"B13": "=B11"}, "row 13, column 'label': the formula has no stored value"),
        ({"C1": "z"} | {f"C{n}": "=1+1" for n in range(2, 14)}, "row 2, column 'z': the formula"),
    ],
)
def test_a_workbook_s_broken_cell_is_named(tmp_path, changes, message):
    with pytest.raises(TransferlabError, match=message):
        read_tables(saved(tmp_path, "t.xlsx", as_workbook(ROWS, **changes)))


def test_formulas_that_are_stored_ignored_or_totals_do_no_harm(tmp_path):
    content = as_workbook([*ROWS, ["=SUM(A2:A13)", "Total"]], A2="=2+3", C1="z", C2="#REF!")
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"2+3</f><v />", b"2+3</f><v>5</v>"))
    _, dataset = read_tables(tmp_path / "t.xlsx", ignore=["z"])
    table = dataset.table
    assert table.numbers[:, 0].tolist() == pytest.approx([5, *(row[0] for row in ROWS[2:])])


@pytest.mark.parametrize("place", ["XFD3", "Z1048576", "XFD1048576", "XFD5000"])
def test_a_far_cell_is_named_before_its_rectangle_is_filled(tmp_path, place):
    path = saved(tmp_path, "t.xlsx", as_workbook(ROWS, **{place: " "}))
    tracemalloc.start()
    with pytest.raises(TransferlabError, match=f"cell {place} holds something"):
        read_tables(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 10**6


@pytest.mark.parametrize("place", ["H5", "H40", "A2000"])
def test_a_stray_cell_near_the_table_is_not_learnt_from(tmp_path, place):
    path = saved(tmp_path, "t.xlsx", as_workbook(ROWS, **{place: "check"}))
    layout, dataset = read_tables(path)
    table = dataset.table
    assert (layout.columns.used, len(table)) == (["x"], 12)


def test_two_parquet_columns_with_one_name_are_refused(tmp_path):
    table = pa.table([[1, 2], [3, 4], ["a", "b"]], names=["x", "x", "label"])
    parquet.write_table(table, tmp_path / "t.parquet")
    for given in (tmp_path / "t.parquet", table.to_pandas()):
        with pytest.raises(TransferlabError, match="two columns called 'x'"):
            read_tables(given)


def test_a_research_archive_s_suffix_is_text(tmp_path):
    assert len(read_tables(saved(tmp_path, "voices.data", as_text(ROWS)))[1].table) == len(ROWS) - 1


RECORDS = [
    {"text": f"café\u2028 {n}", "who": {"age": 20 + n}, "tags": ["a", "b"][: n % 3], "x": n / 7}
    for n in range(12)
]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(map(json.dumps, RECORDS)),
        "".join(f"{json.dumps(one, ensure_ascii=False)}\r\n" for one in RECORDS).encode("utf-16"),
        json.dumps(RECORDS, indent=2).encode("utf-8-sig"),
    ],
    ids=["lines", "from PowerShell", "list"],
)
def test_json_is_a_table(tmp_path, content):
    path = saved(tmp_path, "rows.jsonl", content)
    assert cells(path, "text") == [one["text"] for one in RECORDS]
    assert cells(path, "who.age") == list(range(20, 32))
    _, dataset = read_tables(path, label="tags")
    assert dataset.labels[:3].tolist() == [[0, 0], [1, 0], [1, 1]]
    assert dataset.places.numbers[:2].tolist() == [1, 2]


def test_json_lines_may_differ_in_their_keys_and_types(tmp_path):
    content = '{"a": 1, "b": "cut \\ud83d"}\n\n{"b": null, "a": "2 kg"}\n{"a": true, "c": 3}\n\n'
    sheet = read_sheet(saved(tmp_path, "rows.ndjson", content), ["a"])
    assert sheet.row_numbers.tolist() == [1, 3, 4]
    assert [sheet[name].tolist() for name in "abc"] == [
        [1, "2 kg", "True"],
        ["cut ?", "", ""],
        ["", "", 3],
    ]


ARFF = """% A comment
@RELATION\tvisits
@ATTRIBUTE\t'date of visit'\tDATE "yyyy-MM-dd"
@attribute note string
@attribute size integer [0,9]
@attribute label {no, 'oh, yes'}
@data
2026-03-04,'it\\'s 5% café',1.5,'oh, yes'
% Another
?, "two", ?, no
{0 2026-03-06, 1 three}
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_arff_is_a_table(tmp_path, line_end):
    sheet = read_sheet(saved(tmp_path, "rows.arff", ARFF.replace("\n", line_end)))
    assert {name: sheet[name].tolist() for name in sheet.names.values()} == {
        "date of visit": ["2026-03-04", "", "2026-03-06"],
        "note": ["it's 5% café", "two", "three"],
        "size": [1.5, "", 0],
        "label": ["oh, yes", "no", "no"],
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.jsonl", '{"a": 1}\n{"a": 2,}', "line 2, character .: not valid JSON"),
        ("t.json", '[\n{"a": 1},\n{"a" 2}]', "line 3, character 6"),
        ("t.jsonl", '{"a": 1}\n"a"', "row 2 is not an object"),
        ("t.json", "[]", "is empty"),
        ("t.arff", ARFF + "?,'5%',1", "line 12: it has more or fewer values"),
        ("t.arff", ARFF + "?,a,1,maybe", "line 12: a value is not among"),
        ("t.arff", ARFF + "?,a,big,no", "line 12: a numeric"),
        ("t.arff", ARFF.replace("string", "relational"), "line 4: an attribute must be"),
        ("t.arff", ARFF.partition("2026")[0], "no rows"),
        ("t.arff", "a,b\n1,2", "not valid ARFF"),
    ],
)
def test_a_fault_in_json_or_arff_is_placed(tmp_path, name, content, message):
    with pytest.raises(TransferlabError, match=message):
        read_sheet(saved(tmp_path, name, content))
