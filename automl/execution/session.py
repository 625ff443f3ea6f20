"""One call's use of the workers, under a budget."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from automl.execution.budget import Budget
from automl.execution.jobs import Job
from automl.execution.scheduler import Scheduler


@dataclass(frozen=True)
class Session:
    """The steps of a search share one scheduler, and each may have a budget of its own."""

    scheduler: Scheduler
    budget: Budget

    def within(self, budget: Budget) -> "Session":
        return replace(self, budget=budget)

    def share_of_rest(self, share: float) -> "Session":
        return self.within(self.budget.share_of_rest(share, self.scheduler.fit_seconds()))

    def seconds_left(self) -> float:
        return self.budget.seconds_left(self.scheduler.fit_seconds())

    def run(self, jobs: Sequence[Job]) -> None:
        self.scheduler.run(jobs, self.budget)
