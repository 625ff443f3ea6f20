"""A progress bar over fits, which appears only once the work has lasted a moment."""

import time
from collections.abc import Callable
from typing import Any, TextIO

from automl.reporting import text

_SHOW_AFTER_SECONDS = 1.0
_LONG_SECONDS = 6.0
_LAYOUT = "{percentage:3.0f}%|{bar:20}| {n}/{total} fits [{elapsed}] {desc}"


class Progress:
    """Without a stream there is no bar. `when_long` is called once if much is still to do."""

    def __init__(self, stream: TextIO | None, when_long: Callable[[], None]) -> None:
        self._stream = stream
        self._when_long: Callable[[], None] | None = when_long
        self._started = time.monotonic()
        self._bar: Any = None
        self._total = self._done = 0
        self._name = ""

    def expect(self, fits: int) -> None:
        self._total += fits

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
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(
                total=self._total, file=self._stream, leave=False, bar_format=_LAYOUT, miniters=0
            )
            self._bar.start_t -= elapsed
        self._bar.total = self._total
        self._bar.set_description_str(text.plain(self._name), refresh=False)
        self._bar.update(self._done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
