"""A page as Markdown, for a repository."""

import re

import numpy as np
import pandas as pd
from tabulate import tabulate

from automl.display import tables
from automl.display.pages.blocks import (
    Block,
    Board,
    Bullets,
    Code,
    Facts,
    Figures,
    Matrix,
    Page,
    Slider,
    Table,
    Text,
)
from automl.display.text import markdown, plain

_TONES = {"lead": "**{}**", "warning": "> **Warning:** {}", "heading": "### {}"}
_STOPS_SHOWN = 11
_LIST_MARK = re.compile(r"^(\d+(?=[.)]\s)|(?=[-+]))")


def as_markdown(page: Page) -> str:
    parts = [f"# {markdown(page.title)}", _line(page.summary)]
    for section in page.sections:
        parts += [f"## {markdown(section.title)}", *map(_block, section.blocks)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _line(words: str) -> str:
    """A name at the start of a line must not begin a list."""
    return _LIST_MARK.sub(r"\1\\", markdown(words.strip()))


def _block(block: Block) -> str:
    match block:
        case Text(words, tone):
            return _TONES.get(tone, "{}").format(_line(words))
        case Bullets(items):
            return "\n".join(f"- {_line(item)}" for item in items)
        case Facts(items):
            return _block(Bullets([f"{name}: {value} ({remark})" for name, value, remark in items]))
        case Code(lines):
            code = "\n".join(map(plain, lines))
            fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
            return f"{fence}sh\n{code}\n{fence}"
        case Figures(pictures):
            return "\n\n".join(f"![{p.title}]({p.path})\n\n{_line(p.caption)}" for p in pictures)
        case Table():
            header, *rows = block.cells(markdown, "**{}**", " ± {}")
            sides = block.sheet.alignments()
            table = tabulate(rows, header, "pipe", colalign=sides, disable_numparse=True)
            details = block.details if isinstance(block, Board) else ()
            about = Bullets([f"{each.title}: {' '.join(each.lines)}" for each in details])
            return f"{table}\n\n{_block(about)}".strip()
        case Matrix(classes, words, _, names):
            if names:
                words = np.char.add(np.char.add(words, " "), names).tolist()
            actual = pd.Index(classes, name="Actual class")
            return _plain_table(pd.DataFrame(words, actual, [f"Predicted {c}" for c in classes]))
        case Slider():
            return _plain_table(_some_stops(block))


def _plain_table(frame: pd.DataFrame) -> str:
    return tables.as_markdown(tables.Sheet(frame))


def _some_stops(slider: Slider) -> pd.DataFrame:
    cuts = np.array([float(stop.threshold) for stop in slider.stops])
    spaced = np.abs(cuts - np.linspace(cuts[0], cuts[-1], _STOPS_SHOWN)[1:-1, None]).argmin(1)
    rows = {}
    for place in sorted({*spaced, slider.own}):
        stop = slider.stops[place]
        name = stop.threshold + " (the model's)" * int(place == slider.own)
        rows[name] = [*stop.matrix.words[0], *stop.matrix.words[1], *stop.scores]
    cells = [name.capitalize() for row in slider.stops[0].matrix.names for name in row]
    index = pd.Index(list(rows), name="Threshold")
    return pd.DataFrame(list(rows.values()), index, [*cells, *slider.metrics])
