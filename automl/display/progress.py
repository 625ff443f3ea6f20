"""A progress line, which appears only once the work has lasted a moment."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TextIO

from automl.display import text

_SHOW_AFTER_SECONDS = 1.0
_LONG_SECONDS = 6.0
_BAR = "{percentage:3.0f}%|{bar:16}| "
_LONGEST_NAME = 36


@dataclass(frozen=True)
class Extent:
    """What a share of the work is a share of: the fits, a budget in minutes, or nothing known.

    A race or a search plans its fits round by round, so a share of them would run backwards.
    """

    in_rounds: bool = False
    minutes: float | None = None

    @property
    def layout(self) -> str:
        if not self.in_rounds:
            return _BAR + "{n}/{total} fits [{elapsed}] {desc}"
        if self.minutes is None:
            return "{n} fits [{elapsed}] {desc}"
        minutes, seconds = divmod(round(60 * self.minutes), 60)
        return _BAR + f"{{elapsed}} of {minutes:02}:{seconds:02}, {{desc}}"


class Progress:
    """Without a stream there is no line. `when_long` is called once if much is still to do."""

    def __init__(
        self,
        stream: TextIO | None = None,
        when_long: Callable[[], None] | None = None,
        extent: Extent | None = None,
    ) -> None:
        self._stream, self._when_long, self._extent = stream, when_long, extent or Extent()
        self._started = time.monotonic()
        self._bar: Any = None
        self._total = self._done = 0
        self._step = self._name = ""

    def expect(self, fits: int) -> None:
        self._total += fits

    def begin(self, step: str) -> None:
        self._step = f"{step}: "

    def advance(self, name: str) -> None:
        self._done += 1
        self._name = name

    def tick(self) -> None:
        elapsed = time.monotonic() - self._started
        if self._when_long and elapsed > _LONG_SECONDS and self._done < 0.75 * self._total:
            self.close()
            self._when_long()
            self._when_long = None
        if self._stream is None or elapsed < _SHOW_AFTER_SECONDS:
            return
        done, total = self._done, self._total
        if self._extent.in_rounds and self._extent.minutes is not None:
            done, total = min(round(100 * elapsed / (60 * self._extent.minutes)), 100), 100
        name = text.short(self._step + self._name, _LONGEST_NAME)
        if self._bar is None:
            from tqdm import tqdm

            look = {"leave": False, "bar_format": self._extent.layout, "miniters": 0}
            self._bar = tqdm(desc=name, total=total, initial=done, file=self._stream, **look)  # type: ignore[call-overload]
            self._bar.start_t -= elapsed
        self._bar.total = total
        self._bar.set_description_str(name, refresh=False)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
