"""Where tables, notes and progress go: a terminal, a notebook, or nowhere."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TextIO

import wcwidth

from automl.display import board as boards
from automl.display import tables, text
from automl.display.progress import Extent, NotebookScreen, Progress, Screen, TerminalScreen
from automl.display.tables import Sheet
from automl.results.leaderboard import Leaderboard
from automl.results.study import Study

_PIPED_WIDTH, _NOTEBOOK_WIDTH = 120, 100


def in_notebook() -> bool:
    ipython: Any = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@dataclass(frozen=True)
class Console:
    """With a `format`, as on the command line, only results go to standard output."""

    verbose: bool = True
    html: bool = True
    format: str | None = None

    @property
    def width(self) -> int:
        return shutil.get_terminal_size((_PIPED_WIDTH, 0)).columns

    @property
    def rich(self) -> bool:
        return self.html and self.format is None and in_notebook()

    @property
    def _aside(self) -> TextIO:
        return sys.stdout if self.format is None else sys.stderr

    def notes(self, lines: Iterable[str], *, result: bool = False) -> None:
        """`result` lines join a table for people on standard output."""
        stream = sys.stdout if result and self.format == "table" else self._aside
        # Left to itself, a notebook would break lines in the middle of a number.
        width = _NOTEBOOK_WIDTH if self.rich else self.width
        for line in lines:
            wrapped = wcwidth.wrap(
                text.plain(line),
                width,
                subsequent_indent="  ",
                break_on_hyphens=False,
            )
            self._write("\n".join(wrapped), stream)

    def table(self, sheet: Sheet, *, result: bool = True) -> None:
        if not self.verbose:
            return
        if self.rich:
            from IPython.display import HTML, display

            display(HTML(tables.as_html(sheet)))  # type: ignore[no-untyped-call]
        elif result and self.format in tables.FORMATS:
            self._write(tables.FORMATS[self.format](sheet), sys.stdout)
        else:
            self._write(
                tables.terminal(sheet, self.width) + "\n", sys.stdout if result else self._aside
            )

    def leaderboard(self, study: Study, board: Leaderboard, digits: int) -> None:
        if not self.verbose:
            return
        self.notes([boards.caption(study, board)], result=True)
        if self.format in tables.FORMATS:
            self.table(boards.board_sheet(board, digits))
        elif self.rich:
            self.table(boards.notebook_board(board, digits))
            self.notes(boards.reasons(board), result=True)
        else:
            self._write(boards.terminal_board(board, digits, self.width) + "\n", sys.stdout)
            self.notes(boards.reasons(board), result=True)
        self.notes(boards.conclusion(study, board), result=True)
        self.notes(board.notes)

    def finalists(self, study: Study, board: Leaderboard, digits: int) -> None:
        """The tied rows in brief, for people. A format for programs holds one table alone."""
        if self.format not in tables.FORMATS:
            self.notes([f"{boards.caption(study, board)} Tied for the lead:"], result=True)
            tied = board.table.loc[
                board.require_verdict().tied, [board.sort.name, "TT (Sec)", "Model"]
            ]
            self.table(Sheet(tied, digits))

    @contextlib.contextmanager
    def progress(self, extent: Extent | None = None) -> Iterator[Progress]:
        """A pipe or a log gets none."""
        screen: Screen | None = None
        if self.verbose and in_notebook():
            screen = NotebookScreen()
        elif self.verbose and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            screen = TerminalScreen(sys.stderr)
        with contextlib.closing(Progress(screen, extent)) as watcher:
            yield watcher

    def _write(self, content: str, stream: TextIO) -> None:
        if not self.verbose:
            return
        try:
            print(content, file=stream, flush=True)
        except BrokenPipeError:
            # The reader, such as `head`, has all that it wants. The run must still be saved.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
