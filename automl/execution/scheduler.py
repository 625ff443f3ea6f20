"""Feed jobs to lanes, within the limits of time and memory."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from typing import Protocol

import pandas as pd

from automl.errors import Failure
from automl.execution.budget import Budget
from automl.execution.jobs import Job, Record
from automl.execution.lanes import Lanes
from automl.execution.pool import DIED, RESTART_SECONDS, Limit
from automl.modeling.recipe import Recipe

OUT_OF_TIME = Failure("the time budget ran out", "timed out")
INTERRUPTED = Failure("interrupted", "skipped")
_TOO_SLOW = Failure("its folds would not fit in the time budget", "timed out")
_LATE = (OUT_OF_TIME, _TOO_SLOW)
_SHORT_FIT_SECONDS = 0.5
_POLL_SECONDS = 0.1
_LOOKAHEAD = 20


class Watcher(Protocol):
    """Told of progress. `expect` adds fits to the total; it is negative when some are dropped."""

    def expect(self, fits: int) -> None: ...

    def begin(self, step: str) -> None: ...

    def advance(self, name: str) -> None: ...

    def tick(self) -> None: ...

    def follow(self, standings: Callable[[], pd.DataFrame]) -> None:
        """`standings` gives the leaderboard so far, for a watcher that shows it."""

    def announce(self, line: str) -> None:
        """News that ends the step which was begun."""


@dataclass(frozen=True)
class _Running:
    lane: int
    job: Job
    started: float
    anticipated: bool


class Scheduler:
    """A model that fails on one fold runs no further fold. With `strict`, no other model does."""

    def __init__(
        self,
        lanes: Callable[[], Lanes],
        keep: Callable[[Job, Record], None],
        memory_share: Callable[[Job], float],
        watcher: Watcher,
        *,
        strict: bool,
    ) -> None:
        self.watcher = watcher
        self._lanes, self._keep, self._memory_share = lanes, keep, memory_share
        self._strict = strict
        self._running: dict[Future[Record | Failure], _Running] = {}
        self._lane_of_input: dict[str, int] = {}
        self._restarted_lanes: set[int] = set()
        self._deadline = math.inf
        self._died_once: set[str] = set()
        self._likely: list[Job] = []
        self._likely_keys: set[str] = set()
        # The rest are by recipe key.
        self._stopped: dict[str, Failure] = {}
        self._was_late: dict[str, Failure] = {}
        self._seconds: dict[str, float] = {}

    def failure(self, recipe: Recipe) -> Failure | None:
        """Why a recipe that lacks records stopped, if it stopped here."""
        failures = self._was_late | self._stopped
        found = (failures.get(single.identity.key) for single in recipe.singles)
        return next(filter(None, found), None)

    def forget_failures(self, recipes: Iterable[Recipe]) -> None:
        """Let models that failed on a sample try their folds."""
        for single in (single for recipe in recipes for single in recipe.singles):
            self._stopped.pop(single.identity.key, None)

    def fit_seconds(self) -> list[float]:
        """How long the latest fit of each model took, for those that are still running."""
        return [seconds for key, seconds in self._seconds.items() if key not in self._stopped]

    def anticipate(self, jobs: list[Job]) -> None:
        """Let lanes that would stand idle run these jobs, which a later call may ask for.

        Their failures are ignored, so that no result depends on which of them got to run.
        """
        self._likely, self._likely_keys = jobs, {job.key for job in jobs}

    def run(self, jobs: Sequence[Job], budget: Budget) -> None:
        """Run the jobs, roughly in the order given."""
        if budget.deadline != self._deadline:  # Models that missed another deadline try again.
            self._deadline = budget.deadline
            for key in [key for key, why in self._stopped.items() if why in _LATE]:
                self._was_late[key] = self._stopped.pop(key)
        wanted = {job.key for job in jobs}
        begun = {each.job.key for each in self._running.values()}
        waiting = [job for job in jobs if job.key not in begun]
        self._likely = [job for job in self._likely if job.key not in wanted | begun]
        self.watcher.expect(len(jobs))
        try:
            while waiting or any(each.job.key in wanted for each in self._running.values()):
                if budget.seconds_left(self.fit_seconds()) <= 0:
                    for job in [*waiting, *(each.job for each in self._running.values())]:
                        self._stopped.setdefault(job.recipe.identity.key, OUT_OF_TIME)
                self._stop_useless(wanted)
                alive = [job for job in waiting if job.recipe.identity.key not in self._stopped]
                self.watcher.expect(len(alive) - len(waiting))
                waiting = alive
                self._fill_lanes(waiting, budget)
                if not waiting:
                    self._fill_lanes(self._likely, budget)
                for future in wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done:
                    done, result = self._running.pop(future), future.result()
                    if done.job.key in wanted:
                        self._finish(done, result, waiting)
                    elif isinstance(result, Record):
                        self._keep(done.job, result)
                if self._running:
                    self._lanes().check()
                self.watcher.tick()
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        """End the jobs that still run."""
        for future, each in self._running.items():
            if not future.done():
                self._lanes().stop(each.lane, INTERRUPTED)
        wait(self._running)
        self._running.clear()

    def _stop_useless(self, wanted: set[str]) -> None:
        """Stop failed models and wrong guesses, unless they end sooner than a worker restarts."""
        for future, each in self._running.items():
            key = each.job.recipe.identity.key
            needed = each.job.key in wanted or each.job.key in self._likely_keys
            usual = min(1.5 * self._seconds.get(key, 0), RESTART_SECONDS)
            overdue = time.monotonic() - each.started > max(usual, RESTART_SECONDS / 3)
            if (key in self._stopped or not needed) and overdue and not future.done():
                self._lanes().stop(each.lane, self._stopped.get(key, INTERRUPTED))

    def _fill_lanes(self, waiting: list[Job], budget: Budget) -> None:
        if not waiting:
            return
        lanes = self._lanes()
        free = set(range(lanes.count)) - {each.lane for each in self._running.values()}
        readiest = sorted(free, key=lambda lane: (lane in self._restarted_lanes, lane))
        for lane in readiest[: len(waiting)]:
            # Prefer a fold that this lane has preprocessed already, or that no lane has. Under a
            # deadline, keep to one model, so that its row is whole as soon as can be.
            near = waiting[:_LOOKAHEAD]
            if budget.limited:
                near = [job for job in near if job.recipe is near[0].recipe]
            at_home = (job for job in near if self._lane_of_input.get(job.input_key, lane) == lane)
            job = next(at_home, near[0])
            in_use = sum(self._memory_share(each.job) for each in self._running.values())
            if self._running and in_use + self._memory_share(job) > 1:
                return
            self._lane_of_input.setdefault(job.input_key, lane)
            allowed = replace(job, seconds=budget.allowances.get(job.recipe.identity.key, math.inf))
            future = lanes.submit(lane, allowed, self._limit(job, waiting, lanes.count, budget))
            self._running[future] = _Running(lane, job, time.monotonic(), waiting is self._likely)
            waiting.remove(job)

    def _limit(self, job: Job, waiting: list[Job], lanes: int, budget: Budget) -> Limit:
        """A fit is also stopped once its model's remaining folds could not finish in time."""
        limits = []
        if (timeout := budget.fit_timeout) is not None:
            limits.append((timeout, Failure(f"one fit took over {timeout:g} s", "timed out")))
        if budget.limited:
            turns = math.ceil(sum(other.recipe is job.recipe for other in waiting) / lanes)
            left = budget.seconds_left(self.fit_seconds())
            limits.append((_SHORT_FIT_SECONDS + 1.5 * left / turns, _TOO_SLOW))
        return min(limits, key=lambda limit: limit[0], default=None)

    def _finish(self, done: _Running, result: Record | Failure, waiting: list[Job]) -> None:
        recipe, key = done.job.recipe, done.job.recipe.identity.key
        if done.anticipated and isinstance(result, Failure):  # We may have stopped it ourselves.
            waiting.insert(0, done.job)
            return
        if result == DIED and done.job.key not in self._died_once:
            # The system may have killed it for memory that another fit was using.
            self._died_once.add(done.job.key)
            waiting.insert(0, done.job)
            return
        if isinstance(result, Record):
            self._keep(done.job, result)
            self._seconds[key] = result.seconds
            self._restarted_lanes.discard(done.lane)
        else:
            self._restarted_lanes.add(done.lane)
            self._stopped.setdefault(key, result)
        self.watcher.advance(recipe.name)
        if self._strict and isinstance(result, Failure) and result.state == "failed":
            raise result.as_error(recipe.name)
