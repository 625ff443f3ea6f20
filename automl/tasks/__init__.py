"""All that depends on the kind of target. Each package here is a `TaskKind`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # So that mypy holds each package to the protocol.
    from automl.task_kind import TaskKind
    from automl.tasks import classification, regression

    _KINDS: tuple[TaskKind, ...] = (classification, regression)
