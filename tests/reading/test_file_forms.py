"""Every form in which a table is brought gives the clean file's leaderboard."""

import csv
import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import automl

SHARED = Path(__file__).parents[3] / "shared" / "data"
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


def make_table(rows=120):
    random = np.random.default_rng(0)
    amount = random.uniform(-900, 9_000, rows).round(2)
    city = random.choice(["Köln", "None", "São Paulo"], rows)
    rate = random.integers(1, 99, rows)
    risk = amount / 3_000 + (city == "None") + rate / 50 + random.normal(size=rows)
    return pd.DataFrame(
        {
            "amount": np.where(np.arange(rows) % 17, amount, np.nan),
            "count": random.integers(0, 5_000, rows),
            "rate": rate / 100,
            "city": city,
            "active": random.random(rows) < 0.5,
            "joined": pd.Timestamp("1998-01-01") + pd.to_timedelta(rate * 7, unit="D"),
            "label": np.where(risk > 2.7, "yes", "no"),
        }
    )


TABLE = make_table()
JAPANESE = TABLE.replace({"Köln": "大阪", "None": "東京", "São Paulo": "福岡"}).rename(
    columns={"amount": "金額", "city": "地域"}
)


def text(frame=TABLE, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n", **options})


def spelled(name, spell):
    return text(TABLE.assign(**{name: TABLE[name].map(spell, na_action="ignore")}))


def european(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", " ,"))


FILES = {
    "semicolons": text(sep=";"),
    "tabs": text(sep="\t"),
    "decimal commas": text(sep=";", decimal=","),
    "quoted decimal commas": text(decimal=","),
    "byte-order mark": text().encode("utf-8-sig"),
    "utf-16": text(sep="\t").encode("utf-16"),
    "windows-1252": text().encode("cp1252"),
    "shift_jis": text(JAPANESE).encode("shift_jis"),
    "crlf": text(lineterminator="\r\n"),
    "cr": text(lineterminator="\r"),
    "sep line": "sep=;\n" + text(sep=";"),
    "title rows": "Loans, 1998,,,,,\n\nExported by,me\n" + text(),
    "empty rows": text().replace("\n", "\n,,,,,,\n  \n", 3),
    "empty columns": "".join(f",{line},\n" for line in text().splitlines()),
    "spaces": text().replace(",", " , "),
    "spaces before quotes": text(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "totals row": text() + "Total,123,,,,,\n",
    "gzip": gzip.compress(text().encode()),
    "index column": text(index=True),
    "ids and constants": text(TABLE.assign(ref=[f"R-{i}" for i in TABLE.index], same=1, no=None)),
    "dollars": spelled("amount", "${:,.2f}".format),
    "spaced thousands": spelled("amount", european),
    "yen": spelled("count", "¥{:,}".format),
    "full-width digits": spelled("count", lambda count: str(count).translate(FULL_WIDTH)),
    "percent": spelled("rate", "{:.0%}".format),
    "infinities": text(TABLE.fillna(np.inf)),
    "yes and no": spelled("active", {True: "Yes", False: "no"}.get),
    "month names": text(date_format="%d-%b-%y"),
    "day first": text(date_format="%d/%m/%Y"),
    "month first": text(date_format="%m/%d/%Y"),
    "japanese dates": spelled("joined", lambda day: f"{day.year}年{day.month}月{day.day}日"),
    "label spellings": text().replace(",yes\n", ", YES\n", 3),
    "unlabelled rows": text() + "1,1,0.5,Köln,True,1998-01-01,NA\n",
}
WRITERS = {
    "table.xlsx": lambda path: TABLE.to_excel(path, index=False, startrow=2, startcol=1),
    "table.parquet": TABLE.to_parquet,
    "table.jsonl": lambda path: TABLE.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
}
CATEGORIES = TABLE.astype({"city": "category", "label": "category"})
IN_MEMORY = {
    "pandas": TABLE,
    "nullable": TABLE.convert_dtypes(),
    "arrow types": TABLE.convert_dtypes(dtype_backend="pyarrow"),
    "categories": CATEGORIES,
    "objects": TABLE.astype(object),
    "text": TABLE.astype(str),
    "repeated index": TABLE.set_axis(["row"] * len(TABLE)),
    "polars": pl.from_pandas(CATEGORIES),
    "arrow": pa.table(TABLE),
}


def leaderboard(data, target="label", include=("lr", "dt"), fold=3):
    experiment = automl.ClassificationExperiment()
    experiment.setup(data, target, fold=fold, n_jobs=1, verbose=False)
    experiment.compare_models(include=list(include), verbose=False)
    return experiment.pull().drop(columns="TT (Sec)")


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "table.csv"
    path.write_bytes(text().encode())
    board = leaderboard(path)
    assert board.loc["lr", "AUC"] > 0.7
    return board


@pytest.mark.parametrize("form", FILES)
def test_text_files(form, clean, tmp_path):
    content, path = FILES[form], tmp_path / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    pd.testing.assert_frame_equal(leaderboard(path), clean)


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats(name, clean, tmp_path):
    WRITERS[name](tmp_path / name)
    pd.testing.assert_frame_equal(leaderboard(tmp_path / name), clean)


@pytest.mark.parametrize("form", IN_MEMORY)
def test_tables_in_memory(form, clean):
    pd.testing.assert_frame_equal(leaderboard(IN_MEMORY[form]), clean)


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared tables")
def test_titanic_as_it_is():
    board = leaderboard(SHARED / "titanic.csv", "Survived", ["lightgbm", "gbc"], fold=5)
    assert board["Accuracy"].min() > 0.78
