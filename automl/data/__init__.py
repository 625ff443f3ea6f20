"""From a file to a task: reading, column kinds, the target, the split and the checks."""
