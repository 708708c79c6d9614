"""Workbooks, JSON and compressed files give what the clean CSV gives."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import re
import sys
import tarfile
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter

from bootwise.data.files import read_table
from bootwise.data.reader import unpacking
from bootwise.data.text import read_text
from bootwise.messages import BootstrapWarning

ROWS = [["arm", "größe"], ["A", 1.234], ["B", -2.25], ["A", 1234]]
EXPECTED = {"größe": [1.234, -2.25, 1234], "arm": ["A", "B", "A"]}
CSV = "".join(f"{arm},{size}\n" for arm, size in ROWS).encode()
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture
def read(tmp_path):
    def read(content, numbers=None, **options):
        path = tmp_path / "table.bz2"  # the name never decides
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = read_table(str(path), numbers=numbers, **options)
        return {name: own.tolist() for name, own in (table.numbers | table.labels).items()}

    return read


def refused(message):
    return pytest.raises(ValueError, match=re.escape(message))


def workbook(corner=(0, 0), edit=lambda sheet: None, **sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(corner[0] + number, corner[1], row)
        edit(sheet)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


SAVED_AS = {
    "workbook": workbook(data=ROWS),
    "workbook-with-title": workbook((2, 1), data=[["Trial, spring"], [], *ROWS[:2], [], *ROWS[2:]]),
    "workbook-with-cover": workbook(cover=[["Trial"], ["See the next sheet"]], data=ROWS),
    "json-lines": LINES,
    "json-lines-utf-16": LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
    "json-array": json.dumps(RECORDS, indent=2),
    "gzip": gzip.compress(CSV),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zstd": pa.compress(CSV, "zstd", asbytes=True),
    "zip": zipped({"out/": "", "out/t.csv": CSV, "__MACOSX/out/._t.csv": "\0"}),
    "gzip-json": gzip.compress(LINES.encode()),
    "gzip-parquet": gzip.compress(pd.DataFrame(RECORDS).to_parquet()),
    "zip-workbook": zipped({"t.xlsx": workbook(data=ROWS)}),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_every_format_gives_the_clean_result(read, name):
    assert read(SAVED_AS[name], labels=["arm"]) == EXPECTED


@pytest.mark.parametrize("name", ["workbook", "gzip-json", "zip"])
def test_standard_input(monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED_AS[name])))
    assert read_table("-", numbers=["größe"]).numbers["größe"].tolist() == EXPECTED["größe"]


def test_text_files_may_be_compressed_too(tmp_path):
    (tmp_path / "a.fasta.gz").write_bytes(gzip.compress(b">a\r\nACGT\r\n"))
    assert read_text(str(tmp_path / "a.fasta.gz")) == ">a\nACGT\n"


def test_choice_of_sheet(read):
    book = workbook(Spring=[["x"], [1]], Autumn=[["x"], [2]], Other=[["y"], [3]])
    assert read(book, sheet="autumn") == read(book, sheet="2") == {"x": [2]}
    assert read(book, ["y"]) == {"y": [3]}
    with pytest.warns(BootstrapWarning, match="Sheet 'Spring' is read, and not 'Autumn'. Choose"):
        assert read(book, ["x"]) == {"x": [1]}
    with refused("Unknown sheet 'Sprung'. Did you mean 'Spring'?"):
        read(book, sheet="Sprung")
    with refused("The file is not a workbook"):
        read(CSV, sheet="Spring")


def test_cells_of_a_sheet(read):
    header = ["id", "day", "won", "dose\n(mg)"]
    rows = [
        header,
        ["007", datetime.date(2020, 1, 2), True, 0.1 + 0.7],
        [12, "later", False, "2.5"],
    ]
    assert read(workbook(data=rows), ["won", "dose (mg)"], labels=["day"], identifiers=["id"]) == {
        "won": [1, 0],
        "dose (mg)": [0.7999999999999999, 2.5],
        "day": ["2020-01-02", "later"],
        "id": ["007", "12"],
    }


def test_label_merged_over_its_rows(read):
    rows = [["g", "x"], [None, 1], [None, 2], ["b", 3]]
    book = workbook((1, 1), lambda sheet: sheet.merge_range("B3:B4", "a"), data=rows)
    assert read(book, labels=["g"])["g"] == ["a", "a", "b"]


def test_messages_give_the_sheets_own_row(read):
    book = workbook(
        (3, 0), lambda sheet: sheet.write_formula("B6", "=1/0", None, "#DIV/0!"), t=ROWS
    )
    with refused("Row 6, column 'größe': '#DIV/0!' is not a finite number"):
        read(book, labels=["arm"], drop_missing=True)


def test_stored_number_is_never_read_as_thousands(read):
    with refused("Row 3, column 'x': '0,5' has another decimal mark than '1.234'"):
        read(workbook(data=[["x"], [1.234], ["0,5"]]))
    with refused("Row 1, column 'x': '1.234' is not a number with ','"):
        read('{"x": 1.234}\n{"x": 2}\n', decimal=",")


def test_numbers_typed_into_a_sheet_as_text(read):
    book = workbook(data=[["x", "y"], ["1.013,16", "1.846"], ["0,5", 12]])
    assert read(book, decimal=",") == {"x": [1013.16, 0.5], "y": [1846, 12]}


def test_json_keys(read):
    lines = (
        '{"id": 123456789012345678901234567890, "a/b": 1, "A/B": 2, "m": {"ms": 3}, "tags": [1]}\n'
        '{"m": {"ms": "4.5"}, "A/B": true, "a/b": 6, "id": "007", "late": 7}\n'
    )
    assert read(lines, ["a/b", "A/B", "m.ms"], identifiers=["id"]) == {
        "a/b": [1, 6],
        "A/B": [2, 1],
        "m.ms": [3, 4.5],
        "id": ["123456789012345678901234567890", "007"],
    }
    with refused("Row 1, column 'late': the value is missing"):
        read(lines, ["late"])


def tarred():
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("t.csv"))
    return file.getvalue()


MISTAKES = {
    "The JSON is not a list of records": pd.DataFrame(RECORDS).to_json(),
    "JSON below a comment or a code fence": "// exported today\n" + LINES,
    "Line 3 is not valid JSON at character 6": '{"x": 1}\n\n{"x":\n{"x": 3}\n',
    "Line 2 is not valid JSON": '[{"x": 1},\n{"x": 2 3},\n{"x": 3}]',
    "The file is damaged or incomplete (Compressed file ended": gzip.compress(CSV)[:-9],
    "The file is damaged or incomplete": zipped({"[Content_Types].xml": "<"}),
    "The zip archive holds 2 files ('a.csv', 'b.csv')": zipped({"a.csv": CSV, "b.csv": CSV}),
    "The file is a tar archive": tarred(),
    "The workbook is empty": workbook(data=[]),
    "span more than 100,000,000 cells": workbook(edit=lambda s: s.write("XFD1048576", 1), t=ROWS),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes_name_their_cause(read, message):
    with refused(message):
        read(MISTAKES[message])


@pytest.mark.parametrize("pack", [bz2.compress, lambda content: zipped({"t.csv": content})])
def test_file_that_expands_hugely_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr(unpacking, "_ALWAYS_UNPACKED", 2**20)
    with refused("expands to more than 300 times its size"):
        read(pack(b"x\n" + b"0\n" * 2**20))
