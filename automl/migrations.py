"""Bring what earlier releases stored up to today's format. No other module knows old formats."""

from typing import Any

# Model files and run folders share the number.
FORMAT = 3

Stored = dict[str, Any]


def upgraded_run(record: Stored) -> Stored:
    """A run.json, with the defaults of its time spelled out where today's differ."""
    if record["format"] >= 3 or "setup" not in record:
        return record
    setup = record["setup"]
    # Groups and time order were used only when asked for.
    unasked = {name: False for name in ("fold_groups", "time_column") if setup.get(name) is None}
    return record | {"setup": setup | unasked | {"mark_missing": False}}
