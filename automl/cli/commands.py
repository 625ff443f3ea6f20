"""One function per command. Each takes the flags that were given as its arguments."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from automl.cli.searching import search
from automl.errors import InputError, require
from automl.experiment import KINDS, Experiment
from automl.settings import Auto, Compare, Setup


def compare(format: str, out: str | None = None, **options: Any) -> None:
    # Both calls take a fold. The flag is setup's, and also holds a race to that many.
    fold = options.get("fold") if options.get("race") else None
    search(Setup.among(options), Compare.among(options | {"fold": fold}), out, format)


def auto(format: str, out: str | None = None, **options: Any) -> None:
    search(Setup.among(options), Auto.among(options), out, format)


def run(config: str, format: str, out: str | None = None, **given: Any) -> None:
    from automl.runs.options import rebuilt
    from automl.settings.config import read_config

    path = Path(config).expanduser()
    found = read_config(path)
    try:
        setup, options = (
            {name: rebuilt(name, value) for name, value in section.items()}
            for section in (found.setup | given, found.options)
        )
        if "data" not in setup:
            raise InputError('It names no data. Add data = "FILE" under [setup], or pass --data.')
        settings = Setup.of(**setup)
        request = Auto.of(**options) if found.search == "auto" else Compare.of(**options)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    search(settings, request, out, format)


def predict(**options: Any) -> None:
    from automl.cli.predicting import predict_file

    predict_file(**options)


def export(model: str, output: str, trusted: Sequence[str] = ()) -> None:
    _printing("table").export_model(_loaded(model, trusted), output)


def drift(model: str, data: str, format: str, trusted: Sequence[str] = (), **reading: Any) -> None:
    _printing(format).check_drift(_loaded(model, trusted), _rows(data), **reading)


def score(
    models: list[str], data: str, format: str, trusted: Sequence[str] = (), **options: Any
) -> None:
    stems = [Path(path).stem for path in models]
    ids = stems if len(set(stems)) == len(stems) else models
    loaded = {id: _loaded(path, trusted) for id, path in zip(ids, models, strict=True)}
    _printing(format).score_models(loaded, _rows(data), **options)


def _printing(format: str) -> Experiment:
    experiment = Experiment()
    experiment.output_format = format
    return experiment


def _loaded(model: str, trusted: Sequence[str]) -> Any:
    return Experiment().load_model(model, trusted=trusted, verbose=False)


def _rows(data: str) -> Any:
    from automl.reading.datasets import get_data, is_dataset

    return get_data(data, verbose=False) if is_dataset(data) else data


def serve(
    model: str, host: str, port: int, coverage: float | None = None, trusted: Sequence[str] = ()
) -> None:
    require("fastapi_offline", "serve", "Serving a model")
    from automl.integrations import server

    experiment = Experiment()
    loaded = experiment.load_model(model, trusted=trusted, verbose=False)
    server.serve(server.build_app(loaded, coverage, experiment.read_manifest(model)), host, port)


def reproduce(folder: str, **given: Any) -> int:
    from automl.display.console import Console
    from automl.runs import reproducing

    console = Console(format="table")
    with console.progress() as bar:
        found = reproducing.reproduce(Path(folder).expanduser(), given, bar)
    console.notes(found.lines, result=True)
    return 0 if found.reproduced else 1


def check(format: str, **options: Any) -> None:
    from automl.data.building import build_task
    from automl.display.console import Console
    from automl.display.frames import NO_FINDINGS
    from automl.display.summaries import column_notes, columns_table, setup_table
    from automl.display.tables import Sheet
    from automl.modeling.registry import Registry
    from automl.results.study import Study

    study = Study(build_task(Setup.of(**options)), Registry())
    console = Console(format=format)
    console.table(Sheet(setup_table(study)), result=False)
    console.table(Sheet(columns_table(study)), result=False)
    console.notes(column_notes(study))
    findings = study.task.findings
    if format != "table":
        console.table(Sheet(findings))
    else:
        lines = [f"{row.severity} [{row.code}]: {row.message}" for row in findings.itertuples()]
        console.notes(lines or [NO_FINDINGS], result=True)


def models(format: str, task: str | None = None) -> None:
    _print(KINDS[task]().models(), format)


def metrics(format: str, words: list[str], task: str | None = None) -> None:
    from automl.display.glossary import explain_metric

    if not words:
        table = KINDS[task]().get_metrics()
        _print(
            table.drop(columns=["Always shown", "Custom"]) if format == "table" else table, format
        )
    elif format != "table":
        raise InputError("--format applies to the list of metrics. Leave it or the name out.")
    else:
        print(explain_metric(" ".join(words)))


def tutorials(folder: str) -> None:
    from automl.cli.notebooks import write_notebooks

    print("\n".join(write_notebooks(Path(folder).expanduser())))


def _print(table: Any, format: str) -> None:
    from automl.display.console import Console
    from automl.display.tables import Sheet

    Console(format=format).table(Sheet(table))
