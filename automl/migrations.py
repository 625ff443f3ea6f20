"""Bring what earlier releases stored up to today's format. No other module knows old formats."""

import json
from typing import Any

# Model files and run folders share the number.
FORMAT = 3

# Until format 3, custom_pipeline ran after all other steps. Such a one is paired with this mark.
AFTER_SCALING = "after scaling"

Stored = dict[str, Any]


def upgraded_model(manifest_json: bytes, parts_json: bytes) -> tuple[Stored, Stored]:
    """A model file's manifest.json and model.json, such that the model refits as it did."""
    old = json.loads(manifest_json)["format"] < 3
    manifest, parts = (
        json.loads(content, object_hook=_retagged if old else None)
        for content in (manifest_json, parts_json)
    )
    return manifest, _upgraded_parts(parts) if old else parts


def _retagged(data: Stored) -> Stored:
    """Model files had a spelling of their own for tuples, infinity and NaN."""
    match data:
        case {"type": "float" | "tuple" as tag}:
            return {tag: data["text" if tag == "float" else "items"]}
    return data


def _upgraded_parts(parts: Stored) -> Stored:
    options = parts["options"] | {"mark_missing": False}
    if (steps := options["custom_pipeline"]) is not None:
        options["custom_pipeline"] = {"tuple": [AFTER_SCALING, steps]}
    # Format 1 does not say whether there were groups, and neither names a column.
    unsaid = dict.fromkeys(("grouped", "copies", "timed"), False) | dict.fromkeys(
        ("group_column", "time_column", "weight_column", "decimal", "day_first")
    )
    return unsaid | parts | {"options": options}


def upgraded_run(record: Stored) -> Stored:
    """A run.json, with the defaults of its time spelled out where today's differ."""
    if record["format"] >= 3 or "setup" not in record:
        return record
    setup = record["setup"]
    # Groups and time order were used only when asked for.
    unasked = {name: False for name in ("fold_groups", "time_column") if setup.get(name) is None}
    setup = setup | unasked | {"mark_missing": False, "task": "classification"}
    if (steps := setup.get("custom_pipeline")) is not None:
        setup["custom_pipeline"] = {"tuple": [AFTER_SCALING, steps]}
    return record | {"setup": setup}


def corrected_since(record: Stored, row: Stored, positive: int | None, light: bool) -> str | None:
    """Why a row of an old run may differ today, if a fault that touched it has been mended.

    `positive` is the positive class's index. `light` says that the weights of some fold's training
    rows average under 1.
    """
    if record["format"] >= 3:
        return None
    setup = record["setup"]
    selects = setup.get("feature_selection") or setup.get("remove_multicollinearity")
    timed = setup["time_column"] or "timeseries" in str(setup.get("fold_strategy")).lower()
    # Such a model gives every row of a fold the same score.
    blind = all(auc == 0.5 for auc in row["fold_scores"].get("AUC", [0]))
    faults = {
        "it ignores the columns, and 0.1.0 could choose a wrong threshold for such a model": (
            record["format"] == 1 and row["threshold_goal"] and blind
        ),
        "its release let thresholds and combined models learn from later folds": (
            timed and (row["threshold_goal"] or "members" in row["recipe"])
        ),
        "its release could drop a column named in keep_features": (
            selects and setup.get("keep_features")
        ),
        "its release gave scale_pos_weight to the negative class": (
            positive == 0 and _sets(row["recipe"], "scale_pos_weight")
        ),
        "its release scaled small weights up only where they averaged under 0.1": light,
    }
    found = [reason for reason, applies in faults.items() if applies]
    return f"{found[0]}. Run config.toml again for the right row." if found else None


def _sets(data: Any, parameter: str) -> bool:
    """Whether a recipe gives this parameter a value other than 1, at any depth."""
    if isinstance(data, dict):
        return data.get(parameter) not in (None, 1) or _sets(list(data.values()), parameter)
    return isinstance(data, list) and any(_sets(item, parameter) for item in data)
