"""`automl predict`: a saved model over a table of any length."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from automl.display.console import Console
from automl.display.tables import Sheet
from automl.display.text import spreadsheet_safe
from automl.errors import InputError, counted, unknown
from automl.files import replacing
from automl.metrics.registry import Metrics
from automl.modeling.file import archive, storing
from automl.modeling.prediction import PredictOptions, predict_chunks, report
from automl.reading.datasets import get_data, is_dataset
from automl.results.holdout import unchecked_note
from automl.wording import spelled

_LABEL = "prediction_label"
_STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")
_TABLES = ".csv .tsv .xlsx .xls .parquet .jsonl"
_NOT_CSV = ".tsv .tab .xlsx .xlsm .xls .ods .parquet .feather .json .jsonl .gz .zip .automl"


def predict_file(
    model: str,
    data: str,
    output: str = "-",
    trusted: Sequence[str] = (),
    columns: Sequence[str] | None = None,
    label_column: str | None = None,
    **given: Any,
) -> None:
    if Path(model).suffix.lower() in _TABLES.split() and not archive.path_for(model).is_file():
        raise InputError(f"{model} is a table. The model comes first: automl predict MODEL DATA.")
    path, to_file = archive.find(model), output not in _STANDARD_OUTPUT
    if to_file:
        _check_output(Path(output).expanduser(), path, Path(data).expanduser())
    loaded = storing.load(path, trusted)
    options, evidence = PredictOptions(**given), []
    source = get_data(data, verbose=False) if is_dataset(data) else data
    with (
        _opened(Path(output).expanduser())
        if to_file
        else contextlib.nullcontext(sys.stdout) as file
    ):
        rows = 0
        for chunk in predict_chunks(loaded, source, options):
            evidence.append(chunk.evidence)
            table = _chosen(chunk.table, columns, label_column)
            spreadsheet_safe(table).to_csv(file, index=False, header=not rows, lineterminator="\n")
            rows += len(table)
        file.flush()
    console = Console(format="table")
    scores, notes = report(
        loaded, evidence, Metrics.of(loaded.target_, loaded.origin_.costs).columns(), options
    )
    if scores is not None:
        console.table(Sheet(scores, options.round), result=to_file)
        notes.append(unchecked_note(loaded))
    console.notes([*notes, *[f"Wrote {counted(rows, 'row')} to {output}."] * to_file])


def _chosen(table: pd.DataFrame, columns: Sequence[str] | None, label: str | None) -> pd.DataFrame:
    """The columns asked for, then the label unless they include a prediction of their own."""
    if columns is not None:
        if absent := [name for name in columns if name not in table]:
            raise unknown(f"column in {spelled('columns')}:", absent[0], table.columns)
        scores = [name for name in columns if name.startswith(("prediction_", "decision_score"))]
        table = table[list(dict.fromkeys([*columns, *[_LABEL] * (bool(label) or not scores)]))]
    if label not in (None, _LABEL) and label in table:
        raise InputError(
            f"{spelled('label_column', label)} is also a column of the table. Choose another "
            f"name, or leave that column out with {spelled('columns')}."
        )
    return table.rename(columns={_LABEL: label}) if label else table


def _check_output(output: Path, *inputs: Path) -> None:
    if output.exists() and any(each.exists() and output.samefile(each) for each in inputs):
        raise InputError(f"--output {output} is also an input, and would be lost. Name a new file.")
    if output.suffix.lower() in _NOT_CSV.split():
        raise InputError(
            f"--output writes CSV, which {output.name} would not be read as. Name it "
            f"{output.with_suffix('.csv').name}; spreadsheets open that too."
        )
    if output.is_dir():
        raise InputError(f"--output {output} is a folder. Name a file in it.")
    if (
        not (_is_stream(output) or os.access(output.resolve().parent, os.W_OK))
        or not output.parent.is_dir()
    ):
        raise InputError(f"--output {output}: its folder does not exist, or cannot be written.")


def _is_stream(path: Path) -> bool:
    """A device or a pipe, which is written to and never replaced."""
    return path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd")))


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    stream = _is_stream(path)
    with (
        contextlib.nullcontext(path) if stream else replacing(path.resolve()) as draft,
        draft.open("a", encoding="utf-8", newline="") as file,
    ):
        if path.exists() and not stream:
            shutil.copymode(path, draft)
        yield file
