"""The sections about the data, its columns, the metrics, and how to rerun."""

import platform
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime

import pandas as pd

from automl.data.custom_inputs import runs_first
from automl.data.schema import Column
from automl.display import privacy
from automl.display.kinds import words_of
from automl.display.pages.blocks import Block, Bullets, Code, Section, Table, Text
from automl.display.summaries import setup_table
from automl.display.tables import Sheet
from automl.errors import counted
from automl.metrics.registry import Metric, Metrics
from automl.modeling.encoding import DATE_PARTS, GAP_LEVEL, Categories, Dates, Encoder, Gaps, Words
from automl.modeling.model import Model
from automl.results.study import Study
from automl.versions import library_versions
from automl.wording import spelled

_ROLES = {
    "fold_groups": "keeps groups together in every split",
    "time_column": "orders the rows for every split",
    "sample_weight": "weights the rows",
}
_OTHER_TERMS = {
    "Threshold": "The score from which a row is called positive.",
    "Behind": "How much better the leader did on the rows that this model was scored on. "
    "If it stopped on a sample, this is the gap to the model that it lost to there.",
    "Tied": "Whether the model is too close to the leader for these rows to tell them apart. A "
    "dash means that it was not tested, as it did not run on the same folds.",
    "TT (Sec)": "The time, in seconds, to fit the model and predict one fold.",
}


def summary(study: Study) -> str:
    task = study.task
    source = [] if task.table.path is None else [task.table.path.name]
    sizes = [counted(len(task.y), "row"), counted(len(task.schema.columns), "column")]
    return " · ".join([*source, *sizes, task.kind.NAME])


def data(study: Study) -> Section:
    task = study.task
    blocks: list[Block] = [Table("setup", Sheet(setup_table(study)))]
    blocks += [Bullets(task.notes)] if task.notes else []
    findings = task.findings[["severity", "code", "message"]].rename(columns=str.capitalize)
    checks = Table("checks", Sheet(findings)) if len(findings) else Text("They found nothing.")
    return Section("data", "The data", [*blocks, Text("Checks", "heading"), checks])


def _encoding(encoder: Encoder) -> str:
    if isinstance(encoder, Words):
        return f"TF-IDF of {counted(len(encoder.words), 'word')}"
    if isinstance(encoder, Dates):
        return f"split into {', '.join(DATE_PARTS[part] for part in encoder.parts) or 'nothing'}"
    if not isinstance(encoder, Categories):
        return "used as a number"
    if (encoder.table % 1).any():
        return "each level replaced by the mean target of its rows, cross-fitted"
    width = len(encoder.names)
    return "one code per level" if width == 1 else f"one-hot, in {width} columns"


def _filling(model: Model, column: Column, gaps: int) -> str:
    options = model.design.options
    how = {
        "numeric": options.numeric_imputation,
        "category": options.categorical_imputation,
        "date": "median",
    }.get(column.kind, "mode")
    words = {"mean": "the mean", "median": "the median", "mode": "the commonest value"}
    return f"{counted(gaps, 'gap')} filled with {words.get(str(how), repr(how))}"


def _treatments(study: Study, model: Model) -> Iterator[tuple[str, str, str, str]]:
    ways: dict[str, dict[str, None]] = {}
    marked, levelled = set(), set()
    for single in model.fitted_.singles:
        for encoder in single.preprocessor.encoders:
            if isinstance(encoder, Gaps):
                marked.update(encoder.columns)
                continue
            if isinstance(encoder, Categories) and GAP_LEVEL in encoder.levels:
                levelled.add(encoder.column)
            for name in set(encoder.sources):
                ways.setdefault(name, {})[_encoding(encoder)] = None
    gaps, dropped = study.task.features.isna().sum(), model.dropped_columns_
    for column in model.design.schema.columns:
        done = " or ".join(ways.get(column.name, ()))
        if column.kind == "ignored":
            done = "set aside"
        elif column.name in dropped:
            done = "dropped by feature selection, or as a near copy of another column"
        elif runs_first(model.design.options):
            done = "given to custom_pipeline as it was read"
        elif not model.design.options.preprocess:
            done = "passed on as it is"
        elif column.name in levelled:
            done += "; a gap is a level of its own"
        elif done and (count := int(gaps.get(column.name, 0))):
            done += f"; {_filling(model, column, count)}"
        if column.name in marked and column.name not in dropped:
            done += "; a further column marks the gaps"
        yield column.name, column.kind, column.reason, done or "gave nothing to learn from"
    for option, role in _ROLES.items():
        if isinstance(name := getattr(study.task.settings, option), str):
            yield (
                name,
                "split" if option != "sample_weight" else "weight",
                f"named in {spelled(option)}",
                role,
            )


def columns(study: Study, model: Model) -> Section:
    frame = pd.DataFrame(_treatments(study, model), columns=["Column", "Kind", "Why", "Treatment"])
    steps = (step for single in model.fitted_.singles for step in single.preprocessor.steps)
    names = (type(step).__name__.replace("ndarray", "a choice of columns") for step in steps)
    then = ", ".join(dict.fromkeys(names))
    words = f"As {model.name} receives them" + (f", before these steps: {then}." if then else ".")
    return Section("columns", "The columns", [Text(words), Table("treatments", Sheet(frame))])


def terms(study: Study, metrics: Sequence[Metric], shown: Collection[str]) -> dict[str, str]:
    """What each heading of the report's tables means. `shown` names further headings."""
    known, built_in = words_of(study.task.kind).meanings(study.task), Metrics(study.task.kind)
    found = {name: known[built_in[name].id] for name in shown if name in built_in}

    def meaning(metric: Metric) -> str:
        own = f"Your own metric; {'higher' if metric.greater_is_better else 'lower'} is better."
        return own if metric.custom else known.get(metric.id, own)

    named = {metric.name: meaning(metric) for metric in metrics}
    others = {name: words for name, words in _OTHER_TERMS.items() if name in shown}
    return named | {k: v for k, v in found.items() if k not in named} | others


def glossary(terms: Mapping[str, str]) -> Section:
    frame = pd.DataFrame(terms.items(), columns=["Term", "Meaning"])
    return Section("metrics", "What the metrics mean", [Table("meanings", Sheet(frame))])


def rerun(study: Study, model: Model, commands: Sequence[str], fingerprint: str) -> Section:
    versions = {"Python": platform.python_version()} | library_versions()
    used = ", ".join(f"{name} {version}" for name, version in versions.items())
    facts = [
        f"Written on {datetime.now(UTC):%Y-%m-%d} (UTC).",
        f"The random seed (session_id) is {study.task.settings.session_id}.",
        *[f"The data's fingerprint is {fingerprint}; reproduce says if the data has changed."]
        * bool(fingerprint),
        f"Made with {used}.",
    ]
    where = "Run these commands in a terminal, in the folder that holds this report."
    blocks: list[Block] = [Text(where), Code(commands)] if commands else []
    blocks += [Bullets(facts), Text("Before you share model.automl", "heading")]
    return Section("rerun", "How to rerun", [*blocks, Bullets(privacy.readable_contents(model))])
