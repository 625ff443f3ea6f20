"""Work in progress: a line, and for a comparison the leaderboard filling in above it."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TextIO

import pandas as pd
import wcwidth

from automl.display import tables, text
from automl.display.tables import Sheet

_SHOW_AFTER_SECONDS, _REDRAW_SECONDS = 0.5, 0.2
# Drawing may take this share of the time, which matters where a metric is slow.
_SHARE_OF_TIME = 0.03
_BAR = "{percentage:3.0f}%|{bar:16}| "


@dataclass(frozen=True)
class Extent:
    """What a share of the work is a share of: the fits, a budget in minutes, or nothing known.

    A race or a search plans its fits round by round, so a share of them would run backwards.
    """

    in_rounds: bool = False
    minutes: float | None = None


class Screen(Protocol):
    """A place that shows one view at a time."""

    def show(self, table: Sheet | None, lines: list[str]) -> None: ...

    def clear(self) -> None: ...


@dataclass
class TerminalScreen:
    stream: TextIO
    _lines_shown: int = 0

    def show(self, table: Sheet | None, lines: list[str]) -> None:
        # A line that wraps or scrolls away could not be taken back.
        width, height = shutil.get_terminal_size()
        lines = [part for line in lines for part in wcwidth.wrap(line, width - 1)]
        above = tables.terminal(table, width - 1).partition("\n\n")[0].split("\n") if table else []
        lines = [*above[: max(height - len(lines) - 1, 0)], *lines]
        self._replace([wcwidth.clip(line, 0, width - 1) for line in lines])

    def clear(self) -> None:
        self._replace([])

    def _replace(self, lines: list[str]) -> None:
        back = f"\r\x1b[{self._lines_shown}A\x1b[J" if self._lines_shown else ""
        print(back + "".join(f"{line}\n" for line in lines), end="", file=self.stream, flush=True)
        self._lines_shown = len(lines)


@dataclass
class NotebookScreen:
    _handle: Any = None

    def show(self, table: Sheet | None, lines: list[str]) -> None:
        from IPython.display import display

        view = {"text/plain": "\n".join(lines)}
        if table:
            view["text/html"] = tables.as_html(table, " ".join(lines))
        if self._handle is None:
            self._handle = display(view, raw=True, display_id=True)  # type: ignore[no-untyped-call]
        else:
            self._handle.update(view, raw=True)

    def clear(self) -> None:
        if self._handle is not None:
            self._handle.update({"text/plain": ""}, raw=True)


class Progress:
    """Without a screen it shows nothing. With one, it waits until the work has lasted a moment."""

    def __init__(self, screen: Screen | None = None, extent: Extent | None = None) -> None:
        self._screen, self._extent = screen, extent or Extent()
        self._started = time.monotonic()
        self._next_draw = self._started + _SHOW_AFTER_SECONDS
        self._standings: Callable[[], pd.DataFrame] | None = None
        self._total = self._done = 0
        self._step = self._name = self._news = ""

    def expect(self, fits: int) -> None:
        self._total += fits

    def begin(self, step: str) -> None:
        self._step = f"{step}: "

    def advance(self, name: str) -> None:
        self._done += 1
        self._name = name

    def follow(self, standings: Callable[[], pd.DataFrame]) -> None:
        self._standings = standings

    def announce(self, line: str) -> None:
        self._news, self._step, self._next_draw = text.plain(line), "", 0
        self._total = self._done = 0

    def tick(self) -> None:
        if self._screen is None or (now := time.monotonic()) < self._next_draw:
            return
        table = self._standings() if self._standings else ()
        lines = [*filter(None, [self._news]), self._line(now - self._started)]
        self._screen.show(Sheet(table) if len(table) else None, lines)
        spent = time.monotonic() - now
        self._next_draw = now + max(
            _REDRAW_SECONDS, spent / _SHARE_OF_TIME if self._done > 1 else 0
        )

    def _line(self, elapsed: float) -> str:
        from tqdm import tqdm

        done, total, budget = self._done, self._total, self._extent.minutes
        layout = "{n} fits [{elapsed}] {desc}"
        if self._extent.in_rounds and budget is not None:
            done, total = min(round(elapsed), round(60 * budget)), round(60 * budget)
            layout = _BAR + f"{{elapsed}} of {tqdm.format_interval(total)}, {{desc}}"
        elif not (self._extent.in_rounds or self._step):
            layout = _BAR + "{n}/{total} fits [{elapsed}] {desc}"
        name = self._step + text.short(self._name)
        return tqdm.format_meter(done, total, elapsed, prefix=name, bar_format=layout)

    def close(self) -> None:
        if self._screen is not None:
            self._screen.clear()
