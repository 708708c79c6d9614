import io
import os
import re
import subprocess
import sys
import threading
import warnings
from unittest import mock

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bootwise.data.files import read_table
from bootwise.data.reader.text_table import TextTable
from bootwise.messages import BootstrapWarning

CLEAN = "arm,größe\nA,1.5\nB,-2.25\nA,1234\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
CELLS = st.sampled_from(
    ["2", "-1e3", "1.234", "1,234", "2.5", "2,5", "", "NA", "NAN", "inf", "1_0"]
)
MANY = 100_000  # more rows than any sample that a reader takes


@pytest.fixture
def read(tmp_path):
    def read(content, numbers=None, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(str(path), numbers=numbers, **options)

    return read


def lists(columns):
    return {name: column.tolist() for name, column in columns.items()}


def refused(message):
    return pytest.raises(ValueError, match=re.escape(message))


def warns(message):
    return pytest.warns(BootstrapWarning, match=re.escape(message))


def parquet(tmp_path, query):
    path = tmp_path / "written.parquet"
    with duckdb.connect() as connection:
        connection.sql(query).write_parquet(str(path))
    return path.read_bytes()


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs-decimal-commas": SEMICOLONS.replace(";", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16-big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": SEMICOLONS.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed-line-ends": CLEAN.replace("\n", "\r\n", 2),
    "no-final-newline": CLEAN.strip(),
    "title": "Trial\n" + CLEAN,
    "padded-title": "Trial,\n,\n" + CLEAN,
    "title-with-commas": "Trial, spring, north\n\n" + SEMICOLONS,
    "details": "Site,North\n\n" + CLEAN,
    "comments": "# Exported: 2020-01-01\n# North, South\n" + CLEAN,
    "sep-line": "sep=;\n" + SEMICOLONS,
    "empty-rows": "\n" + CLEAN.replace("\n", "\n\n") + ",\n  \n,,,\n",
    "spaces": CLEAN.replace(",", " , "),
    "quotes": '\ufeff"arm","größe"\n"A","1.5"\n"B", "-2.25"\n"A","1234"\n',
    "trailing-delimiter": CLEAN.replace("\n", ",\n"),
    "trailing-delimiter-in-rows": "arm,größe\nA,1.5,\nB,-2.25,\nA,1234,\n",
    "trailing-delimiter-in-header": CLEAN.replace("\n", ",\n", 1),
    "minus-sign": CLEAN.replace("-", "\u2212"),
    "thousands-spaces": SEMICOLONS.replace("1234", "1\u00a0234"),
    "thousands-points": SEMICOLONS.replace("1234", "1.234,0"),
    "thousands-commas": CLEAN.replace("1234", '"1,234.0"'),
}


@pytest.mark.parametrize("numbers", [None, ["größe"]])
@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_every_way_of_saving_gives_the_clean_result(read, content, numbers):
    table = read(content, numbers, labels=["arm"])
    assert lists(table.numbers) == {"größe": [1.5, -2.25, 1234]}
    assert lists(table.labels) == {"arm": ["A", "B", "A"]}
    assert table.n_dropped == 0


@pytest.mark.parametrize(
    "content",
    [
        "x\n1.5\n2.5\n",
        "x\n1,5\n2,5\n",
        'x\n"1,5"\n"2,5"\n',
        "x;\n1,5;\n2,5;\n",
        "Trial\n\nx\n1,5\n2,5\n\n",
        "Trial, spring\n\nx\n1,5\n2,5\n",
    ],
)
def test_single_column(read, content):
    assert lists(read(content).numbers) == {"x": [1.5, 2.5]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["prix €", "µg/L", "ÅÄÖ", "°C"])
def test_encoding_of_a_file_with_hardly_any_text(read, name, encoding):
    assert list(read(f"{name}\n15\n217\n".encode(encoding)).numbers) == [name]


def test_empty_row_in_a_single_column_may_be_a_missing_value(read):
    with warns("Column 'x' has empty rows"):
        assert lists(read("x\n1\n\n2\n").numbers) == {"x": [1, 2]}


def test_names_settle_which_row_is_the_header(read):
    assert lists(read("Trial\nx\n1\n2\n", ["x"]).numbers) == {"x": [1, 2]}
    assert lists(read("Version,2\nx,y\n1,2\n3,4\n", ["y"]).numbers) == {"y": [2, 4]}
    assert lists(read("2020,2021\n1,2\n3,4\n", ["2021"]).numbers) == {"2021": [2, 4]}


def test_delimiters_inside_cells(read):
    table = read('x,y,tags\n1,2,a;b\n3,4,"c,\nd"\n5,6,e;f\n', identifiers=["tags"])
    assert lists(table.labels) == {"tags": ["a;b", "c,\nd", "e;f"]}
    assert lists(read("x, kg;y, m\n1,5;2,5\n3,5;4,5\n", ["y, m"]).numbers) == {"y, m": [2.5, 4.5]}


def test_columns_come_as_asked(read):
    table = read(" Dose ,Days\n1,2\n3,4\n", ["DAYS", "dose"], labels=["dose"])
    assert list(lists(table.numbers).items()) == [("DAYS", [2, 4]), ("dose", [1, 3])]
    assert lists(table.labels) == {"dose": ["1", "3"]}
    assert lists(read("x,X\n1,2\n", ["X"]).numbers) == {"X": [2]}


def test_names_are_never_sql(read):
    assert list(read("a'); SELECT (1,{b}\n1,2\n3,4\n").numbers) == ["a'); SELECT (1", "{b}"]


@pytest.mark.parametrize("name", ["", '""', "Unnamed: 0"])
def test_row_index_is_not_data(read, name):
    with warns("Column 1 has no name"):
        assert lists(read(f"{name},x\n0,5\n1,6\n").numbers) == {"x": [5, 6]}


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [
        ("TRUE", None, 1),
        ("False", None, 0),
        ("1E-3", None, 0.001),
        ("1,5e3", None, 1500),
        ("0,125", None, 0.125),
        ("1'234.5", None, 1234.5),
        ("1.234.567", None, 1234567),
        ("1,234,567", None, 1234567),
        ("1,234", ",", 1.234),
        ("1,234", ".", 1234),
        ("-1.001", ",", -1001),
        ("0.30000000000000004", None, 0.1 + 0.2),
    ],
)
def test_number_spellings(read, cell, decimal, value):
    assert read(f"x;y\n{cell};1\n7;2\n", decimal=decimal).numbers["x"].tolist() == [value, 7]


def test_other_numbers_settle_an_ambiguous_one(read):
    assert read("x;y\n1,234;0,5\n").numbers["x"].tolist() == [1.234]
    assert read("x,y\n1.234,5\n").numbers["x"].tolist() == [1.234]
    with warns("Row 2, column 'x': '1.234' is read as thousands"):
        assert read("x;y\n1.234;0,5\n").numbers["x"].tolist() == [1234]


@pytest.mark.parametrize("cell", ["#DIV/0!", "12 kg", "5%", "inf", "1_0", "+-1", "1,2,3", "=1+1"])
def test_damaged_cell_is_never_dropped(read, cell):
    with refused(f"Row 4, column 'y': {cell!r} is not a finite number"):
        read(f"x;y\n1;2\n\n3;{cell}\n5;6\n", drop_missing=True)


MISTAKES = [
    ("", "The file is empty"),
    ("x,y\n", "column names but no rows"),
    ("1,2\n3,4\n", "The file has no header: row 1"),
    ("1.5\n2.5\n", "The file has no header: row 1"),
    ("x,x\n1,2\n", "2 columns are named 'x'"),
    (CLEAN, "Column 'arm' holds text such as 'A', not numbers. Name the columns to use with --col"),
    ("x,y\n1,\n2,\n", "Column 'y' has no values"),
    ("x\n#DIV/0!\n1\n2\n", "Row 2, column 'x': '#DIV/0!' is not"),
    ("x,y\nkg,m\n1,2\n3,4\n", "Row 2, column 'x': 'kg' is not"),
    ("x\nNA\n1\n2\n", "Row 2, column 'x': the value is missing"),
    ('x\n1\n""\n2\n', "Row 3, column 'x': the value is missing"),
    ("Trial\n\nx,y\n1,2\n\n3,\n", "Row 6, column 'y': the value is missing. Fill it in, or pass"),
    ('x,y\n"1,234",1\n', "Row 2, column 'x': '1,234' is ambiguous. Pass --decimal"),
    ("x;y\n5;1\n1.234 ;1\n", "Row 3, column 'x': '1.234' is ambiguous"),
    ("x;y\n1.5;1\n2,5;1\n", "Row 3, column 'x': '2,5' has another decimal mark than '1.5' in row"),
    ("x,y\n1,2\n3\n4,5\n", "Row 3 has 1 cell where the header has 2"),
    ("x,y\n1,2\n3,4,5\n6,7\n", "Row 3 has 3 cells where the header has 2"),
    ("x,y\n1,5,2,5\n3,5,4,5\n", "Row 2 has 4 cells where the header has 2"),
    ('x,y\n1,2\n"3,4\n5,6\n', 'Row 3 has a quote (") that does not close'),
    (b"PK\x03\x04\x14\0", "The file is damaged or incomplete"),
    ("x;y\n$10.25;1\n$3;2\n", "such as '$10.25', not numbers. Remove '$' from the cells"),
    ("x;y\n1;1\n3,50 €;2\n", "Row 3, column 'x': '3,50 €' is not a finite number. Remove '€'"),
    ("x;y\n1;1\n(3.50);2\n", "If brackets mean a negative amount"),
    ("x;y\n0:01:30;1\n", "Convert times and durations to numbers of one unit"),
    (b"PAR1\x15\0cut short", "The file is damaged or incomplete"),
    (CLEAN.encode("utf-16-le"), "UTF-16 without a byte order mark"),
    (b"x\n\x81\x8d\x90", "The file is not text"),
]


@pytest.mark.parametrize(("content", "message"), MISTAKES)
def test_mistakes_name_their_cause(read, content, message):
    with refused(message):
        read(content)


def test_wrong_options(read):
    with refused("Unknown column 'dais'. Did you mean 'days'?"):
        read("dose,days\n1,2\n", ["dais"])
    with refused("Column 'AB' could be any of 'ab', 'Ab'"):
        read("ab,Ab\n1,2\n", ["AB"])
    with refused("Column 'x' is asked for twice"):
        read("x\n1\n", ["x", "x"])
    with refused("Unknown decimal mark ';'"):
        read(CLEAN, decimal=";")
    with refused("Row 2, column 'x': '1.5' is not a number with ',' as the decimal mark"):
        read("x\n1.5\n", decimal=",")


def test_drop_missing_counts_rows_that_lack_a_wanted_cell(read):
    table = read("g,x,y\na,1,\n,2,0\nb,NA,0\n,,\nb,4,0\n", ["x"], labels=["g"], drop_missing=True)
    assert (lists(table.numbers), lists(table.labels)) == ({"x": [1, 4]}, {"g": ["a", "b"]})
    assert table.n_dropped == 2


def test_totals(read):
    with refused("Row 4 is a total"):
        read("name,x\na,1\nb,2\nGrand Total,3\n", ["x"])
    with warns("Row 3 is named as a total"):
        read("name,x\na,1\nSubtotal,1\nb,2\nc,3\nd,4\n", ["x"])
    with warns("The last row is the sum"):
        read("x\n1\n2\n3\n4\n5\n15\n")
    assert len(read("rating,x\naverage,1\ngood,2\npoor,3\naverage,4\n", ["x"]).numbers["x"]) == 4


def test_groups_are_merged_but_identifiers_only_trimmed(read):
    content = "g,x\nNew arm,1\nnew  ARM,2\n New arm ,3\n"
    with warns("'New arm', 'new  ARM', which are all read as 'New arm'"):
        assert read(content, labels=["g"]).labels["g"].tolist() == ["New arm"] * 3
    kept = read(content, identifiers=["g"]).labels["g"]
    assert kept.tolist() == ["New arm", "new  ARM", "New arm"]


def test_identifiers_keep_every_digit(read):
    ids = ["007", "7", "12345678901234567890123", "1e5"]
    table = read("id,x\n" + "".join(f"{id_},1\n" for id_ in ids), identifiers=["id"])
    assert table.labels["id"].tolist() == ids


def test_label_that_may_mean_missing(read):
    with warns("Column 'region' holds 'NA', read as a label"):
        assert read("region,x\nEU,1\nNA,2\n", labels=["region"]).labels["region"][1] == "NA"


def test_last_rows_count_as_much_as_the_first(read):
    top = "g;x\n" + "a;1\n" * MANY
    table = read((top + "é;2,6\n").encode("cp1252"), labels=["g"])
    assert (table.labels["g"][-1], table.numbers["x"][-1]) == ("é", 2.6)
    with refused(f"Row {MANY + 2} has 3 cells"):
        read(top + "a;1;2\n", labels=["g"])


@pytest.mark.parametrize("is_parquet", [False, True])
@pytest.mark.parametrize("name", ["d[1].csv", "it's {d}.csv", "x=9/d.csv", "d.csv.gz", "~/d.csv"])
def test_path_is_one_file(tmp_path, monkeypatch, name, is_parquet):
    monkeypatch.chdir(tmp_path)
    for path, value in [(tmp_path / "d1.csv", 9), (tmp_path / name, 1)]:
        path.parent.mkdir(exist_ok=True)
        text = f"x\n{value}\n".encode()
        path.write_bytes(parquet(tmp_path, f"SELECT {value} AS x") if is_parquet else text)
    assert lists(read_table(name, numbers=None).numbers) == {"x": [1]}


def test_path_that_is_no_file(tmp_path):
    (tmp_path / "d.csv").write_text("x\n1\n")
    with refused("There is no file"):
        read_table(str(tmp_path / "*.csv"), numbers=None)
    with refused("is a folder"):
        read_table(str(tmp_path), numbers=None)


def test_standard_input(tmp_path, monkeypatch):
    for content in (b"x\n1,5\n", parquet(tmp_path, "SELECT 1.5 AS x")):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        assert lists(read_table("-", numbers=None).numbers) == {"x": [1.5]}


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["x\n1\n"], daemon=True).start()
    assert lists(read_table(str(pipe), numbers=None).numbers) == {"x": [1]}


def test_parquet_types(read, tmp_path):
    query = """SELECT {'a': 1, 'b': [2]} AS nested, 1.234 AS x, true AS won, '2.5' AS text,
        9007199254740993 AS id, 'a'::ENUM('a') AS g, DATE '2020-01-02' AS day"""
    table = read(parquet(tmp_path, query), ["x", "won", "text"], labels=["id", "g", "day"])
    assert lists(table.numbers) == {"x": [1.234], "won": [1], "text": [2.5]}
    assert lists(table.labels) == {"id": [9007199254740993], "g": ["a"], "day": ["2020-01-02"]}
    assert table.numbers["won"].dtype == np.float64


def test_parquet_missing_values(read, tmp_path):
    query = "FROM (VALUES (1, 1::DOUBLE), (1, NULL), (2, 'nan'), (NULL, 4)) AS t(g, x)"
    content = parquet(tmp_path, query)
    with refused("Row 2, column 'x': the value is missing"):
        read(content, labels=["g"])
    with pytest.warns(BootstrapWarning, match="No complete row is left of 2 in column 'g'"):
        table = read(content, labels=["g"], drop_missing=True)
    assert (lists(table.numbers), lists(table.labels)) == ({"x": [1]}, {"g": [1]})


def test_no_frame_library_is_imported(tmp_path):
    (tmp_path / "a").write_text("g,x\na,1\n,\nb,NA\n,2\n")
    (tmp_path / "b").write_bytes(parquet(tmp_path, "SELECT 'a'::ENUM('a') AS g, 1.5 AS x"))
    code = """if True:
        import sys
        from bootwise.data.files import read_table
        for name in "ab":
            read_table(name, numbers=None, labels=["g"], drop_missing=True)
        assert not {"pandas", "pyarrow", "polars"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_text_columns_can_fall_back_to_labels(tmp_path):
    file = tmp_path / "mixed.csv"
    file.write_text("y,site,dose\n1.5,north,1\n2.5,south,2\n4,north,x\n")
    table = read_table(str(file), numbers=["y", "site"], text_as_labels=True)
    assert table.numbers["y"].tolist() == [1.5, 2.5, 4]
    assert {name: own.tolist() for name, own in table.labels.items()} == {
        "site": ["north", "south", "north"]
    }
    with pytest.raises(ValueError, match="'x' is not a finite number"):
        read_table(str(file), numbers=["dose"], text_as_labels=True)


def test_keep_case_keeps_genotypes_apart(read):
    content = "g,x\nAA,1\nAa,2\naa,3\nAA,4\n"
    with warns("which are all read as 'AA'. If they are different groups, pass --keep-case"):
        read(content, labels=["g"])
    table = read(content, labels=["g"], keep_case=True)
    assert table.labels["g"].tolist() == ["AA", "Aa", "aa", "AA"]
    with warns("differ only in spaces, such as 'A  a', 'A a'"):
        read("g,x\nA a,1\nA  a,2\n", labels=["g"], keep_case=True)


def test_amounts_of_money_do_not_become_labels(read):
    with refused("Remove '$' from the cells"):
        read("y,price\n1,$2\n2,$3\n", text_as_labels=True)


def test_parquet_durations(read, tmp_path):
    with refused("Convert times and durations to numbers of one unit, such as seconds"):
        read(parquet(tmp_path, "SELECT INTERVAL 90 SECOND AS wait"))
    content = pd.DataFrame({"wait": np.array([1500, 250], "timedelta64[ms]")}).to_parquet()
    with warns("Column 'wait' holds durations, which are read as numbers of milliseconds"):
        assert lists(read(content).numbers) == {"wait": [1500, 250]}


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.sampled_from(["a", " a", "b", "NA", ""]), CELLS), min_size=1, max_size=5),
    st.sampled_from([",", ";"]),
    st.booleans(),
)
def test_plain_reading_agrees_with_the_thorough_one(rows, delimiter, labelled):
    lines = [("g", "x"), ("a", "0,5" if delimiter == ";" else "0.5"), *rows]
    text = "".join(f'{label}{delimiter}"{cell}"\n' for label, cell in lines)

    def outcome():
        with mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode()))):
            try:
                table = read_table("-", numbers=["x"], labels=["g"] * labelled, drop_missing=True)
            except ValueError as error:
                return str(error)
        return lists(table.numbers), lists(table.labels), table.n_dropped

    with warnings.catch_warnings(action="ignore"):
        plain = outcome()
        with mock.patch.object(TextTable, "plain", return_value=None):
            assert plain == outcome()
