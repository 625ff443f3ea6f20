"""How long a call may take, and how that time is shared between its steps."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

Clock = Callable[[], float]

# A last fit has more rows than a fold's, and must also be sent back from its worker.
_LAST_FIT_COST = 1.3


@dataclass(frozen=True)
class Budget:
    """A span of time on `clock`. A step that gets a share of it gets a budget of its own.

    Time for `last_fits` fits on all the training rows is kept free before the deadline.
    `allowances` gives, by recipe key, the seconds after which an early-stopping fit ends itself.
    """

    clock: Clock
    start: float
    deadline: float
    fit_timeout: float | None = None
    last_fits: int = 0
    allowances: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls, clock: Clock, minutes: float | None, fit_timeout: float | None, last_fits: int
    ) -> "Budget":
        """A budget that starts now. With no minutes, it never ends."""
        now = clock()
        deadline = math.inf if minutes is None else now + 60 * minutes
        return cls(clock, now, deadline, fit_timeout, last_fits)

    @property
    def limited(self) -> bool:
        return math.isfinite(self.deadline)

    @property
    def seconds(self) -> float:
        return self.deadline - self.start

    def seconds_used(self) -> float:
        return self.clock() - self.start

    def seconds_left(self, fit_seconds: Iterable[float] = ()) -> float:
        """Given how long each model's fit takes, this leaves out the time for the last fits."""
        reserve = _LAST_FIT_COST * sum(sorted(fit_seconds, reverse=True)[: self.last_fits])
        return self.deadline - reserve - self.clock()

    def first(self, seconds: float) -> "Budget":
        """The part that ends this long after the start."""
        return replace(self, deadline=self.start + seconds)

    def share_of_rest(self, share: float, fit_seconds: Iterable[float]) -> "Budget":
        if not self.limited:
            return self
        given_up = (1 - share) * max(self.seconds_left(fit_seconds), 0)
        return replace(self, deadline=self.deadline - given_up)

    def for_last_fits(self) -> "Budget":
        """They are never stopped: their time was kept free, and without them all is wasted."""
        return replace(self, deadline=math.inf, fit_timeout=None)
