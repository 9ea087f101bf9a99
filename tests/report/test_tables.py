import csv

from transferlab.report.tables import TextTable

TABLE = TextTable(
    "t", "A\ntitle", ["a|b", "c"], [["=SUM(A1)", "-0.5"], ["\\input{x} 5% <b>", "@me\nnext"]]
)


def test_a_spreadsheet_gets_no_formula_but_keeps_its_numbers():
    rows = list(csv.reader(TABLE.as_csv().splitlines(keepends=True)))
    assert rows[1:] == [["'=SUM(A1)", "-0.5"], ["\\input{x} 5% <b>", "'@me\nnext"]]


def test_markdown_keeps_its_shape():
    lines = TABLE.as_markdown().splitlines()
    assert lines[0] == r"| a\|b | c |"
    assert lines[3] == r"| \\input{x} 5% \<b\> | @me next |"
