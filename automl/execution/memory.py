"""How much memory the fits may use."""

import contextlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil


def usable_memory(root: Path = Path("/")) -> float:
    """Most of the machine's bytes, or of the limit that a container, Slurm or systemd set."""
    return 0.8 * min([psutil.virtual_memory().total, *_limits(root)])


def _limits(root: Path) -> Iterator[int]:
    """A limit may be set on this process's control group, or on any group above it."""
    memberships = ["0::/", "0:memory:/"]
    with contextlib.suppress(OSError):
        memberships += (root / "proc/self/cgroup").read_text().splitlines()
    for _, controllers, group in (line.split(":", 2) for line in memberships):
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, name = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
        own = PurePosixPath(group.lstrip("/"))
        for folder in (own, *own.parents):
            with contextlib.suppress(OSError, ValueError):  # Absent, or "max".
                yield int((root / "sys/fs/cgroup" / mount / folder / name).read_text())
