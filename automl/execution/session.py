"""Feed jobs to lanes, within the limits of time and memory."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from typing import Protocol

from automl.errors import Failure, RunError
from automl.execution.backends import Lanes
from automl.execution.jobs import Job, Record
from automl.execution.pool import RESTART_SECONDS, Limit
from automl.modeling.recipe import Recipe

OUT_OF_TIME = Failure("the time budget ran out", "timed out")
INTERRUPTED = Failure("interrupted", "skipped")
_TOO_SLOW = Failure("its folds would not fit in the time budget", "timed out")
_SHORT_FIT_SECONDS = 0.5
_POLL_SECONDS = 0.1
_REFIT_SHARE = 1.3
_LOOKAHEAD = 20


class Watcher(Protocol):
    """Told of progress. `expect` adds fits to the total; it is negative when some are dropped."""

    def expect(self, fits: int) -> None: ...

    def begin(self, step: str) -> None: ...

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
    def of(cls, minutes: float | None) -> "Limits":
        """A budget from now, which must also hold one final fit."""
        return cls(math.inf if minutes is None else time.monotonic() + 60 * minutes, refits=1)


@dataclass(frozen=True)
class _Running:
    lane: int
    job: Job
    started: float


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
        self._lanes, self._keep, self._memory_share = lanes, keep, memory_share
        self._watcher = watcher
        self._running: dict[Future[Record | Failure], _Running] = {}
        self._homes: dict[str, int] = {}
        self._cold: set[int] = set()
        # By recipe key.
        self.allowances: dict[str, float] = {}
        self._failures: dict[str, Failure] = {}
        self._pardoned: dict[str, Failure] = {}
        self._seconds: dict[str, float] = {}

    def failure(self, recipe: Recipe) -> Failure | None:
        """Why a recipe that lacks records stopped, if this session stopped it."""
        failures = self._pardoned | self._failures
        found = (failures.get(single.identity.key) for single in recipe.singles)
        return next(filter(None, found), None)

    def extend(self, deadline: float) -> None:
        """Set a new deadline, under which the models that ran out of budget may try again."""
        self.limits = replace(self.limits, deadline=deadline)
        retried = (OUT_OF_TIME, _TOO_SLOW)
        for key in [key for key, why in self._failures.items() if why in retried]:
            self._pardoned[key] = self._failures.pop(key)

    def lift_budget(self) -> None:
        """For the last fits: their time was kept free, and without them all is wasted."""
        self.limits = replace(self.limits, fit_timeout=None)
        self.extend(math.inf)

    def seconds_left(self) -> float:
        fits = (seconds for key, seconds in self._seconds.items() if key not in self._failures)
        reserve = _REFIT_SHARE * sum(sorted(fits, reverse=True)[: self.limits.refits])
        return self.limits.deadline - reserve - time.monotonic()

    def run(self, jobs: Sequence[Job]) -> None:
        """Run the jobs, roughly in the order given."""
        waiting = list(jobs)
        self._watcher.expect(len(waiting))
        try:
            while waiting or self._running:
                if self.seconds_left() <= 0:
                    for job in [*waiting, *(each.job for each in self._running.values())]:
                        self._failures.setdefault(job.recipe.identity.key, OUT_OF_TIME)
                self._stop_hopeless()
                alive = [job for job in waiting if job.recipe.identity.key not in self._failures]
                self._watcher.expect(len(alive) - len(waiting))
                waiting = alive
                self._fill_lanes(waiting)
                for future in wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done:
                    self._finish(self._running.pop(future), future.result())
                self._watcher.tick()
        finally:
            for each in self._running.values():
                self._lanes().stop(each.lane, INTERRUPTED)
            wait(self._running)
            self._running.clear()

    def _stop_hopeless(self) -> None:
        """Stop the fits of failed models, but for those that end sooner than a worker restarts."""
        for each in self._running.values():
            key = each.job.recipe.identity.key
            usual = min(1.5 * self._seconds.get(key, 0), RESTART_SECONDS)
            overdue = time.monotonic() - each.started > max(usual, RESTART_SECONDS / 3)
            if key in self._failures and overdue:
                self._lanes().stop(each.lane, self._failures[key])

    def _fill_lanes(self, waiting: list[Job]) -> None:
        if not waiting:
            return
        lanes = self._lanes()
        free = set(range(lanes.count)) - {each.lane for each in self._running.values()}
        for lane in sorted(free, key=lambda lane: (lane in self._cold, lane))[: len(waiting)]:
            # Prefer a fold that this lane has preprocessed already, or that no lane has. Under a
            # deadline, keep to one model, so that its row is whole as soon as can be.
            near = waiting[:_LOOKAHEAD]
            if math.isfinite(self.limits.deadline):
                near = [job for job in near if job.recipe is near[0].recipe]
            job = next((j for j in near if self._homes.get(j.input_key, lane) == lane), near[0])
            in_use = sum(self._memory_share(each.job) for each in self._running.values())
            if self._running and in_use + self._memory_share(job) > 1:
                return
            self._homes.setdefault(job.input_key, lane)
            allowed = replace(job, seconds=self.allowances.get(job.recipe.identity.key, math.inf))
            future = lanes.submit(lane, allowed, self._limit(job, waiting, lanes.count))
            self._running[future] = _Running(lane, job, time.monotonic())
            waiting.remove(job)

    def _limit(self, job: Job, waiting: list[Job], lanes: int) -> Limit:
        """A fit is also stopped once its model's remaining folds could not finish in time."""
        limits = []
        if (timeout := self.limits.fit_timeout) is not None:
            limits.append((timeout, Failure(f"one fit took over {timeout:g} s", "timed out")))
        if math.isfinite(self.limits.deadline):
            turns = math.ceil(sum(other.recipe is job.recipe for other in waiting) / lanes)
            limits.append((_SHORT_FIT_SECONDS + 1.5 * self.seconds_left() / turns, _TOO_SLOW))
        return min(limits, key=lambda limit: limit[0], default=None)

    def _finish(self, done: _Running, result: Record | Failure) -> None:
        recipe = done.job.recipe
        self._watcher.advance(recipe.name)
        if isinstance(result, Record):
            self._keep(done.job, result)
            self._seconds[recipe.identity.key] = result.seconds
            self._cold.discard(done.lane)
            return
        self._cold.add(done.lane)
        self._failures.setdefault(recipe.identity.key, result)
        if self.limits.stop_on_failure and result.state == "failed":
            raise RunError(f"{recipe.name} {result}")
