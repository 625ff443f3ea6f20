"""Faults in a file are named, no row is lost, and chunks keep the file's spelling."""

import contextlib
import gzip
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from automl.compat import TEXT_DTYPE
from automl.errors import InputError
from automl.reading import delimited, limits
from automl.reading.sources import read_chunks, read_table


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,y\n1,2,3\n1,2\n4,5,6\n", "Line 3 .* has 2 fields"),
        ("a,b,y\n1,2,3,4\n1,2,3\n4,5,6\n", "Line 2 .* has 4 fields"),
        ("a,b,y\n1,2,3,4\n1,2,3,4\n", "Line 2 .* has 4 fields"),
        ('a,b,y\n"x\ny",2,3\n\n1,2,3,4\n', "Line 5 "),
        ('a,y\n1,"open\n2,x\n3,x\n', "Line 2 .* quote"),
        ('a,y\n1,"open\n2,"x"\n3,x\n', "Line 2 .* quote"),
        ('a,y\n1,x\n2,"cut', "Line 3 .* quote"),
        ("a, a,y\n1,2,3\n", "repeats the column name 'a'"),
        ("", "empty"),
        ("\n \n", "empty"),
        ("a,y\n", "no rows"),
        (bytes(range(256)) * 8, "binary"),
        (gzip.compress(b"a,y\n1,2\n" * 50, mtime=0)[:-12], "cut short"),
        (b"PAR1\x15\x04 broken", "Parquet"),
        (b"PK\x03\x04 broken", "workbook"),
        ('{"y": 1}\n{"y": \n', "Line 2 .* JSON"),
    ],
)
def test_a_fault_is_named(write, content, message):
    with pytest.raises(InputError, match=message):
        read_table(write(content), expect=["y"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "klingon"}, "Unknown encoding"),
        ({"encoding": "ascii"}, "cannot be decoded"),
        ({"sep": ";;"}, "one character"),
        ({"sheet": "Data"}, "sheet does not apply"),
    ],
)
def test_a_bad_option_is_named(write, options, message):
    with pytest.raises(InputError, match=message):
        read_table(write("é,y\n1,2\n"), **options)


def test_what_is_no_table_is_named(tmp_path):
    for source, message in [
        (tmp_path / "no.csv", "not exist"),
        (tmp_path, "not a"),
        (3, "got int"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(source)


def test_overrides_and_the_summary(write):
    table = read_table(write("Отчёт\nимя:y\nя:1\n".encode("cp1251")), encoding="cp1251", sep=":")
    assert table.frame.to_dict("list") == {"имя": ["я"], "y": [1]}
    assert table.how == "CSV, cp1251, ':'-separated, header on line 2"
    assert table.notes == ("Skipped 1 line above the header.",)


@pytest.mark.parametrize(("word", "encoding"), [("東京", "utf-8"), ("Köln", "cp1252")])
def test_an_encoding_that_shows_late(write, word, encoding):
    path = write(("a,y\n" + "plain,1\n" * 150_000 + f"{word},0\n").encode(encoding))
    assert read_table(path).frame["a"].iloc[-1] == word


@pytest.mark.parametrize("expect", [(), ("y",)])
@pytest.mark.parametrize(
    "above", ["Title\n\n", "Title,,,\n,,,\n", "Target:,y\nBy:,me\n", "Inputs,,Outputs,\n"]
)
def test_the_header_is_found(write, above, expect):
    frame = read_table(write(above + "a,b,c,y\n" + "1,2,3,no\n" * 5), expect=expect).frame
    assert (list(frame), len(frame)) == (["a", "b", "c", "y"], 5)


def test_a_header_with_gaps_is_not_a_title(write):
    frame = read_table(write(",,a,y\n" + "1,2,3,no\n" * 5)).frame
    assert (list(frame), len(frame)) == (["Unnamed: 0", "Unnamed: 1", "a", "y"], 5)


def test_skipped_rows_are_counted(write):
    table = read_table(write("a,b,y\nx,1,0\n,,\n\nz,2,1\nTotal,3,\n"), expect=["y"])
    assert table.frame["a"].tolist() == ["x", "z"]
    assert table.notes == ("Skipped 2 empty rows.", "Skipped the last row, which holds totals.")
    assert len(read_table(write("a,b,y\nx,1,0\nTotal,3,1\n"), expect=["y"]).frame) == 2


def test_only_plain_columns_get_a_type(write):
    rows = "1,1.5,true,1,1.200,None,1\n" * 20 + " 2 ,NA,FALSE,007,950,x,2.5\n"
    frame = read_table(write("i,f,b,code,doubt,word,late\n" + rows)).frame
    types = ["int64", "float64", "bool", *[TEXT_DTYPE] * 3, "float64"]
    assert frame.dtypes.tolist() == types
    frame.loc[0, ["i", "f"]] = 5
    assert read_table(write("a,y\n1.50,1\n"), as_text=["a"]).frame["a"][0] == "1.50"


def test_memory_tables_keep_their_index_and_are_not_changed():
    source = pd.DataFrame({0: [1, 2], " b ": [3, 4]}, index=["p", "p"])
    frame = read_table(source).frame
    assert (list(frame), list(frame.index), list(source)) == (["0", "b"], ["p", "p"], [0, " b "])
    assert list(read_table(np.eye(2)).frame) == ["0", "1"]


def test_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"note": ["x"], "by": ["me"]}).to_excel(book, sheet_name="About", index=False)
        pd.DataFrame({"a": [1], "y": [0]}).to_excel(
            book, sheet_name="Data", index=False, startrow=2
        )
    assert read_table(path, expect=["y"]).how == "Excel, sheet 'Data', header on row 3"
    assert list(read_table(path, sheet="About").frame) == ["note", "by"]
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read_table(path, sheet="Dat")


def test_a_merged_cell_fills_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["region", "y"], ["east", 0], [None, 1], ["west", 1]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "book.xlsx")
    assert read_table(tmp_path / "book.xlsx").frame["region"].tolist() == ["east", "east", "west"]


def test_chunks_keep_spelling_and_count_on(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 1)
    path = write(gzip.compress(b"a;y\n" + b" 1,50;NA\n007;\n" * 5 + b";\n"), "t.csv.gz")
    chunks = list(read_chunks(path, rows=4))
    assert [list(chunk.frame.index) for chunk in chunks] == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]
    assert chunks[-1].frame.to_numpy().tolist() == [[" 1,50", "NA"], ["007", ""]]
    assert [chunk.notes for chunk in chunks] == [(), (), ("Skipped 1 empty row.",)]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    cells=st.lists(st.text('ab,;"\n é', max_size=6), min_size=1, max_size=12),
    block=st.integers(1, 40),
    end=st.sampled_from(["\n", "\r\n"]),
)
def test_any_cells_survive_any_block_boundary(tmp_path_factory, cells, block, end):
    path = tmp_path_factory.getbasetemp() / "blocks.csv"
    frame = pd.DataFrame({"n": "1", "a": [f"x{cell}" for cell in cells]}, dtype=TEXT_DTYPE)
    frame.to_csv(path, index=False, lineterminator=end)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK_CHARACTERS", block)
        patch.setattr(delimited, "_BYTES_PER_THREAD", 12)
        patch.setattr(delimited, "_LEAST_BLOCK_ROWS", 0)
        chunks = list(read_chunks(path, encoding="utf-8", expect=["a"], rows=5))
    pd.testing.assert_frame_equal(pd.concat(chunk.frame for chunk in chunks), frame)


def test_too_many_cells(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 10)
    for source in (write("a,y\n" + "1,2\n" * 6), np.zeros((6, 2))):
        with pytest.raises(InputError, match="limit is 10 cells"):
            read_table(source)


CAPPED = """
import resource, sys
from automl.reading.sources import read_table
from automl.compat import TEXT_DTYPE
from automl.errors import InputError
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28, used + 2**28))
for path in sys.argv[1:]:
    try:
        read_table(path)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_small_files_that_unpack_to_huge_ones_are_refused_under_a_memory_cap(write, tmp_path):
    rows = write(gzip.compress(b"a,y\n") + gzip.compress(b"1,2\n" * 2**20) * 1_000, "rows.csv.gz")
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", 1
    book.save(tmp_path / "far.xlsx")
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zip_:
        zip_.writestr("xl/sharedStrings.xml", bytes(limits.PACKING_RATIO_FLOOR + 1))
    command = [sys.executable, "-c", CAPPED, rows, tmp_path / "far.xlsx", tmp_path / "big.xlsx"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert ["too large" in line and "limit" in line for line in lines] == [True] * 3


@pytest.mark.parametrize(("encoding", "cell"), [("cp1252", "£5"), ("cp932", "あり")])
def test_an_encoding_that_cannot_be_told_is_never_misread(tmp_path, encoding, cell):
    path = tmp_path / "table.csv"
    path.write_text("a,b\n" + "".join(f"{n / 7:.6f},{cell}\n" for n in range(300)), encoding)
    with contextlib.suppress(InputError):
        assert read_table(path).frame["b"][0] == cell
    assert read_table(path, encoding=encoding).frame["b"][0] == cell
