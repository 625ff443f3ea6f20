"""Tables that describe an experiment: its setup, models, metrics and search steps."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple

import pandas as pd

from automl.errors import listed
from automl.metrics.registry import Metrics
from automl.modeling.registry import Registry
from automl.results.history import Step
from automl.results.study import Study
from automl.settings import Preprocessing
from automl.wording import spelled

_READS = {
    "label": "labels",
    "decision": "scores",
    "probability": "probabilities",
    "value": "numbers",
}


def setup_table(study: Study) -> pd.DataFrame:
    task, settings = study.task, study.task.settings
    target = task.target
    kinds = Counter(column.kind for column in task.schema.columns)
    rows: dict[str, object] = {
        "Data": task.table.how
        if task.table.path is None
        else f"{task.table.path.name}: {task.table.how}",
        "Target": target.name,
        "Task": task.kind.NAME,
        **task.kind.describe_target(task),
        "Training rows": study.size.rows,
        "Holdout rows": len(task.split.valid),
        "Columns": ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common()),
        "Folds": f"{len(task.folds)}, {task.validation.summary}",
        "Preprocessing": _preprocessing(study.options),
        "Session id": settings.session_id,
    }
    if settings.sample_weight is not None:
        rows["Row weights"] = settings.sample_weight
    return pd.DataFrame({"Description": list(rows), "Value": list(rows.values())})


def _preprocessing(options: Preprocessing) -> str:
    scaling = {"auto": ["scale where needed"], True: ["scale"], False: []}[options.normalize]
    steps = ["impute", "encode", *scaling] if options.preprocess else []
    switches = (
        "remove_multicollinearity",
        "transformation",
        "pca",
        "feature_selection",
        "fix_imbalance",
        "transform_target",
    )
    steps += [name for name in switches if getattr(options, name)]
    steps += ["custom_pipeline"] if options.custom_pipeline is not None else []
    return f"{', '.join(steps)} (fitted inside each fold)" if steps else "none"


def columns_table(study: Study) -> pd.DataFrame:
    """What was decided for each column, and the gaps in those that are used."""
    table, gaps = study.task.schema.summary(), study.task.features.isna().sum()
    table.insert(2, "gaps", [f"{gaps[n]:,}" if gaps.get(n) else "" for n in table["column"]])
    return table


def column_notes(study: Study) -> list[str]:
    """What was changed, left out or set aside."""
    task = study.task
    by_reason: dict[str, list[str]] = {}
    for column in task.schema.columns:
        if column.kind == "ignored":
            by_reason.setdefault(column.reason, []).append(column.name)
    aside = "; ".join(f"{listed(names, 5)} ({reason})" for reason, names in by_reason.items())
    return [
        *task.notes,
        *task.validation.notes,
        *([f"Set aside: {aside}. {spelled('keep_features')} brings one back."] if aside else []),
    ]


def setup_notes(study: Study) -> list[str]:
    findings = study.task.findings
    serious = findings[findings["severity"] == "serious"].itertuples()
    return column_notes(study) + [f"Warning [{row.code}]: {row.message}" for row in serious]


def models_table(registry: Registry) -> pd.DataFrame:
    rows = {
        spec.id: {
            "Name": spec.name,
            "Turbo": spec.turbo,
            "Installed": spec.installed,
            "Engines": ", ".join(variant.library for variant in (spec, *spec.engines)),
        }
        for spec in registry
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def metrics_table(metrics: Metrics) -> pd.DataFrame:
    rows = {
        metric.id: {
            "Name": metric.name,
            "Reads": _READS[metric.reads],
            "Greater is Better": metric.greater_is_better,
            "Always shown": metric.shown,
            "Custom": metric.custom,
        }
        for metric in metrics
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def steps_table(steps: Sequence[Step], metric: str) -> pd.DataFrame:
    """The best model after each step of `auto_model`, and what the step gained."""
    columns = ["Step", "Model", metric, "Gain", "Seconds"]
    return pd.DataFrame(map(astuple, steps), columns=columns).set_index("Step")


def steps_notes(steps: Sequence[Step]) -> list[str]:
    notes = ["Each row is the model held after that step; a gain of 0 changed nothing."]
    if any((step.gain or 0) < 0 for step in steps):
        notes.append("On so few rows the blend is kept even where one model scores better.")
    return notes
