"""Feed jobs to lanes, within the limits of time and memory."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from typing import Protocol

from automl.errors import Failure, RunError
from automl.evaluation.jobs import Job, Record
from automl.evaluation.lanes import Lanes, Limit
from automl.modeling.recipe import Recipe, Single

OUT_OF_TIME = Failure("the time budget ran out", "timed out")
INTERRUPTED = Failure("interrupted", "skipped")
_TOO_SLOW = Failure("its folds would not fit in the time budget", "timed out")
_POLL_SECONDS = 0.1
_REFIT_SHARE = 1.3
_LOOKAHEAD = 20


class Watcher(Protocol):
    """Told of progress. `expect` adds fits to the total; it is negative when some are dropped."""

    def expect(self, fits: int) -> None: ...

    def advance(self, name: str) -> None: ...

    def tick(self) -> None: ...


@dataclass(frozen=True)
class Limits:
    """`deadline` is on `time.monotonic`. Time for `refits` final fits is kept free before it."""

    deadline: float = math.inf
    fit_timeout: float | None = None
    refits: int = 0
    stop_on_failure: bool = False

    @classmethod
    def of(
        cls,
        minutes: float | None,
        fit_timeout: float | None = None,
        refits: int = 1,
        stop_on_failure: bool = False,
    ) -> "Limits":
        deadline = math.inf if minutes is None else time.monotonic() + 60 * minutes
        return cls(deadline, fit_timeout, refits, stop_on_failure)


class Session:
    """One call's use of the lanes. A model that fails on one fold runs no further fold."""

    def __init__(
        self,
        lanes: Callable[[], Lanes],
        keep: Callable[[Job, Record], None],
        memory_share: Callable[[Job], float],
        limits: Limits,
        watcher: Watcher,
    ) -> None:
        self.limits = limits
        self.failures: dict[str, Failure] = {}
        self._lanes, self._keep, self._memory_share = lanes, keep, memory_share
        self._watcher = watcher
        self._running: dict[Future[Record | Failure], tuple[int, Job]] = {}
        self._homes: dict[str, int] = {}
        self._seconds: dict[str, float] = {}

    def failure(self, recipe: Recipe) -> Failure | None:
        found = (self.failures.get(single.identity.key) for single in recipe.singles)
        return next(filter(None, found), None)

    def pardon_timeouts(self) -> None:
        """Let the models that ran out of budget try again, under a new deadline."""
        self.failures = {
            k: v for k, v in self.failures.items() if v not in (OUT_OF_TIME, _TOO_SLOW)
        }

    def lift_budget(self) -> None:
        """For the last fits: their time was kept free, and without them all is wasted."""
        self.limits = replace(self.limits, deadline=math.inf, fit_timeout=None)
        self.pardon_timeouts()

    def seconds_left(self) -> float:
        fits = (s for key, s in self._seconds.items() if key not in self.failures)
        reserve = _REFIT_SHARE * sum(sorted(fits, reverse=True)[: self.limits.refits])
        return self.limits.deadline - reserve - time.monotonic()

    def run(self, jobs: Sequence[Job]) -> None:
        """Run the jobs, roughly in the order given."""
        waiting = [job for job in jobs if not self.failure(job.recipe)]
        if not waiting:
            return
        self._watcher.expect(len(waiting))
        try:
            while waiting or self._running:
                if self.seconds_left() <= 0:
                    for job in [*waiting, *(job for _, job in self._running.values())]:
                        self._fail(job.recipe, OUT_OF_TIME)
                alive = [job for job in waiting if not self.failure(job.recipe)]
                self._watcher.expect(len(alive) - len(waiting))
                waiting = alive
                self._fill_lanes(waiting)
                for future in wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done:
                    self._finish(self._running.pop(future)[1], future.result())
                self._watcher.tick()
        finally:
            for lane, _ in self._running.values():
                self._lanes().stop(lane, INTERRUPTED)
            wait(self._running)
            self._running.clear()

    def _fill_lanes(self, waiting: list[Job]) -> None:
        lanes = self._lanes()
        for lane in sorted(set(range(lanes.count)) - {lane for lane, _ in self._running.values()}):
            if not waiting:
                return
            # Prefer a fold that this lane has preprocessed already, or that no lane has.
            near = waiting[:_LOOKAHEAD]
            job = next((j for j in near if self._homes.get(j.input_key, lane) == lane), near[0])
            in_use = sum(self._memory_share(other) for _, other in self._running.values())
            if self._running and in_use + self._memory_share(job) > 1:
                return
            self._homes.setdefault(job.input_key, lane)
            limit = self._limit(job, waiting, lanes.count)
            waiting.remove(job)
            self._running[lanes.submit(lane, job, limit)] = lane, job

    def _limit(self, job: Job, waiting: list[Job], lanes: int) -> Limit:
        """A fit is also stopped once its model's remaining folds could not finish in time."""
        limits = []
        if (timeout := self.limits.fit_timeout) is not None:
            limits.append((timeout, Failure(f"one fit took over {timeout:g} s", "timed out")))
        if math.isfinite(self.limits.deadline):
            folds = Counter(other.recipe.identity.key for other in waiting)[job.recipe.identity.key]
            limits.append((0.5 + 1.5 * self.seconds_left() / math.ceil(folds / lanes), _TOO_SLOW))
        return min(limits, key=lambda limit: limit[0], default=None)

    def _finish(self, job: Job, result: Record | Failure) -> None:
        self._watcher.advance(job.recipe.name)
        if isinstance(result, Record):
            self._keep(job, result)
            self._seconds[job.recipe.identity.key] = result.seconds
            return
        self._fail(job.recipe, result)
        if self.limits.stop_on_failure and result.state == "failed":
            raise RunError(f"{job.recipe.name} {result}")

    def _fail(self, recipe: Single, failure: Failure) -> None:
        key = recipe.identity.key
        if key in self.failures:
            return
        self.failures[key] = failure
        # After a plain error the other folds end by themselves, which spares their workers.
        for lane, job in self._running.values():
            if job.recipe.identity.key == key and failure.state == "timed out":
                self._lanes().stop(lane, failure)
