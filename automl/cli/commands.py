"""One function per command. Each takes the flags that were given as its arguments."""

from dataclasses import fields
from typing import Any

from automl.experiment import ClassificationExperiment
from automl.settings import Auto, Compare, Options, Setup


def _take(options: dict[str, Any], kind: type[Options], *keep: str) -> dict[str, Any]:
    names = [field.name for field in fields(kind) if field.name not in keep]
    return {name: options.pop(name) for name in names if name in options}


def _experiment(format: str) -> ClassificationExperiment:
    experiment = ClassificationExperiment()
    experiment.output_format = format
    return experiment


def _search(settings: Setup, request: Compare | Auto, out: str | None, format: str) -> None:
    experiment = _experiment(format).setup(**settings.values() | {"checkpoint": out})
    if isinstance(request, Compare):
        experiment.compare_models(**request.values())
    else:
        experiment.auto_model(**request.values())


def compare(format: str, out: str | None = None, **options: Any) -> None:
    request = Compare.of(**_take(options, Compare, "fold"))
    _search(Setup.of(**options), request, out, format)


def auto(format: str, out: str | None = None, **options: Any) -> None:
    request = Auto.of(**_take(options, Auto))
    _search(Setup.of(**options), request, out, format)


def check(format: str, **options: Any) -> None:
    from automl.data.task import build_task
    from automl.modeling.registry import Registry
    from automl.reporting.console import Console
    from automl.reporting.summaries import column_notes, setup_table
    from automl.reporting.tables import Sheet
    from automl.selection.study import Study

    study, console = Study(build_task(Setup.of(**options)), Registry()), Console(format=format)
    console.table(Sheet(setup_table(study)), result=False)
    console.table(Sheet(study.task.schema.summary()), result=False)
    console.notes(column_notes(study))
    findings = study.task.findings
    if format == "table" and findings.empty:
        console.notes(["The checks found nothing to worry about."], result=True)
    else:
        console.table(Sheet(findings))


def models(format: str) -> None:
    _print(ClassificationExperiment().models(), format)


def metrics(format: str, name: str | None) -> None:
    _print(ClassificationExperiment().get_metrics(), format)


def _print(table: Any, format: str) -> None:
    from automl.reporting.console import Console
    from automl.reporting.tables import Sheet

    Console(format=format).table(Sheet(table))
