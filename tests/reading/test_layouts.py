"""The table is found in the layouts and formats in which public data comes."""

import bz2
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import scipy.sparse

import automl
from automl.reading import limits
from automl.reading.sources import read_chunks, read_table

TABLE = pd.DataFrame(
    {"width": np.arange(20) * 0.5 + 5.25, "depth": np.arange(20) % 7, "grade": ["high", "low"] * 10}
)
HEADER = "width,depth,grade\n"
BODY = TABLE.to_csv(index=False, header=False, lineterminator="\n")
ARFF = "% Parts\n@relation p\n@ATTRIBUTE width real\n@attribute 'depth' real\n@attribute grade {}\n"


def saved(folder, content, name="table.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def assert_whole(frame, names=TABLE.columns):
    assert list(frame) == list(names)
    assert frame.to_numpy().tolist() == TABLE.to_numpy().tolist()


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ((HEADER + BODY).replace(",", " "), "t.txt"),
        (TABLE.to_string(index=False), "t.txt"),
        (HEADER + "mm,cm,\n" + BODY, "t.csv"),
        (HEADER + "$,-,text\n" + BODY, "t.csv"),
        (HEADER + "-,--,-\n" + BODY, "t.csv"),
        (HEADER + BODY + "\nSum of all: 12\nEnd\n", "t.csv"),
        (HEADER + BODY + "Source: our survey,,\n", "t.csv"),
        (bz2.compress((HEADER + BODY).encode()), "t.bz2"),
        (lzma.compress((HEADER + BODY).encode()), "t.xz"),
        (ARFF + "@data\n" + BODY.replace("low", "'low'"), "t.arff"),
    ],
    ids=range(10),
)
def test_the_table_is_found(tmp_path, content, name):
    path = saved(tmp_path, content, name)
    assert_whole(read_table(path).frame)
    assert sum(len(chunk.frame) for chunk in read_chunks(path, rows=7)) == len(TABLE)


def test_a_file_without_a_header_keeps_its_first_row(tmp_path):
    table = read_table(saved(tmp_path, BODY))
    assert_whole(table.frame, "012")
    assert "header=0" in table.notes[0]
    assert list(read_table(table.path, header=0).frame) == ["5.25", "0", "high"]
    assert len(read_table(saved(tmp_path, "e,x\np,y\n" * 9)).frame) == 18


@pytest.mark.parametrize("names", ["0,1,2", "2019,2020,grade", "400,425,grade"])
def test_numbers_can_be_names(tmp_path, names):
    path = saved(tmp_path, f"{names}\n{BODY}")
    assert_whole(read_table(path, expect=[names.split(",")[-1]]).frame, names.split(","))
    assert_whole(read_table(path).frame, names.split(","))


@pytest.mark.parametrize(("top", "header"), [("size,size,grade", None), ("size,,grade", [2, 3])])
def test_two_header_rows_are_joined(tmp_path, top, header):
    path = saved(tmp_path, f"Parts\n\n{top}\nwidth,depth,\n{BODY}")
    assert_whole(read_table(path, header=header).frame, ["size width", "size depth", "grade"])
    with pytest.raises(automl.InputError, match="past the end"):
        read_table(path, header=50)


def test_row_names_that_the_header_lacks(tmp_path):
    rows = "".join(f'"{i}",{line}\n' for i, line in enumerate(BODY.splitlines(), start=1))
    assert_whole(read_table(saved(tmp_path, HEADER + rows)).frame.drop(columns="Unnamed: 0"))


def test_stray_quotes_among_tabs_are_text_but_real_ones_are_not(tmp_path):
    notes = ['"cut short', "plain", 'about 3"', "plain"]
    path = saved(tmp_path, "y\tnote\n" + "".join(f"1\t{note}\n" for note in notes))
    assert read_table(path).frame["note"].tolist() == notes
    path = saved(tmp_path, 'y\tnote\n1\t"two\nlines"\n0\tplain\n')
    assert read_table(path).frame["note"].tolist() == ["two\nlines", "plain"]


def test_a_very_long_cell(tmp_path):
    cell = "word,\n" * 40_000 + "end"
    assert read_table(saved(tmp_path, f'a,y\n"{cell}",1\nb,0\n')).frame["a"].tolist() == [cell, "b"]


def test_a_row_cut_short_is_no_footer(tmp_path):
    with pytest.raises(automl.InputError, match="Line 22"):
        read_table(saved(tmp_path, HEADER + BODY + "5.2"))


def test_a_zip_of_one_table(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "t.zip", "w") as archive:
        archive.writestr("data/t.csv", HEADER + BODY)
        archive.writestr("__MACOSX/._t.csv", "")
    assert_whole(read_table(path).frame)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("test.csv", HEADER)
    with pytest.raises(automl.InputError, match=r"test\.csv.*Unpack"):
        read_table(path)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1250", "północ południe"), ("cp1251", "север юг"), ("euc-jp", "北海道 九州")],
)
def test_other_encodings_are_found_and_called_a_guess(tmp_path, encoding, words):
    content = "area,y\n" + "".join(f"{word},1\n" for word in words.split()) * 30
    table = read_table(saved(tmp_path, content.encode(encoding)))
    assert set(table.frame["area"]) == set(words.split())
    assert "guess" in table.notes[0]


@pytest.mark.parametrize("suffix", ["xls", "xlsb", "ods"])
def test_other_workbooks(suffix):
    frame = read_table(Path(__file__).parent / "workbooks" / f"table.{suffix}").frame
    assert frame.to_dict("list") == {"width": [5.5, 2], "grade": ["high", "low"]}


@pytest.mark.parametrize("expect", [(), ("grade",)])
def test_a_glossary_sheet_is_passed_over(tmp_path, expect):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        glossary = pd.DataFrame({"Field": TABLE.columns, "Meaning": ["mm", "cm", "the class"]})
        glossary.to_excel(book, sheet_name="About", index=False)
        TABLE.to_excel(book, sheet_name="Rows", index=False)
    assert_whole(read_table(path, expect=expect).frame)


def test_files_of_statistics_programs(tmp_path):
    TABLE.astype({"grade": "category"}).to_stata(tmp_path / "t.dta", write_index=False)
    pyreadstat.write_sav(TABLE, tmp_path / "t.sav")
    pyreadstat.write_xport(TABLE, tmp_path / "t.xpt", file_format_version=5)
    for name in ("t.dta", "t.sav", "t.xpt"):
        assert_whole(read_table(tmp_path / name).frame)
        with pytest.raises(automl.InputError, match="cannot be read as"):
            read_table(saved(tmp_path, "no table", name))


def test_a_sparse_matrix_within_the_limit():
    assert read_table(scipy.sparse.eye(3, format="csr")).frame.to_numpy().trace() == 3
    with pytest.raises(automl.InputError, match="too large"):
        read_table(scipy.sparse.coo_matrix((limits.MAX_CELLS, 2)))


@pytest.mark.parametrize(
    ("content", "options", "hint"),
    [
        ((HEADER + BODY).replace(",", ":"), {}, "one column.*sep"),
        (BODY, {}, "no header.*header"),
        ("a,b,c\n" + HEADER + BODY, {"header": 0}, "below the header"),
        (("é" + HEADER + BODY).replace("grade", "é").encode("cp1252"), {}, "encoding"),
        (HEADER + BODY, {"test_data": TABLE[["width", "depth"]], "fold": 2}, "predict_model"),
    ],
    ids=range(5),
)
def test_a_missing_target_points_to_the_likely_cause(tmp_path, content, options, hint):
    with pytest.raises(automl.InputError, match=hint):
        automl.ClassificationExperiment().setup(saved(tmp_path, content), "grade", **options)
