"""From cells to a task: column kinds, the target, the split and the checks."""
