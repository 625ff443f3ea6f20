"""A page as one HTML file that needs nothing else."""

import base64
import html
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

from automl.arrays import ratio
from automl.display.board import within_reach
from automl.display.pages.blocks import Board, Page, Slider, Table
from automl.display.text import plain


@dataclass(frozen=True)
class _Cell:
    """`key` is what the column sorts by: a number, text, or nothing for a missing score."""

    content: Markup
    side: str
    key: str


def _rows(table: Table) -> Iterator[list[_Cell]]:
    shown = table.cells(lambda v: html.escape(plain(v)), "<b>{}</b>", " <small>± {}</small>")
    for row in shown if isinstance(table, Board) else ():
        row[0] = row[0].replace("_", "_<wbr>")  # A long id breaks between its words.
    flat, sides = table.sheet.flat, table.sheet.alignments()
    for contents, values in zip(shown, [flat.columns, *flat.itertuples(index=False)], strict=True):
        keys = ["" if pd.isna(value) else str(value) for value in values]
        yield list(map(_Cell, map(Markup, contents), sides, keys))


def _ranges(board: Board) -> list[tuple[float, ...] | None]:
    """Each row's mean less its spread, mean, and mean plus its spread, from 0 to 100."""
    means = board.sheet.frame[board.sort].to_numpy()
    marks = means[:, None] + board.spreads[board.sort].fillna(0).to_numpy()[:, None] * [-1, 0, 1]
    if np.isnan(means).all():
        return [None] * len(marks)
    places = marks.clip(*within_reach(list(marks)))
    places = 100 * ratio(places - np.nanmin(places), np.nanmax(places) - np.nanmin(places))
    return [None if np.isnan(m) else tuple(p.round(1)) for m, p in zip(means, places, strict=True)]


def _stops(slider: Slider) -> list[list[object]]:
    return [
        [
            s.threshold,
            np.ravel(s.matrix.words).tolist(),
            np.ravel(s.matrix.shares).tolist(),
            s.scores,
        ]
        for s in slider.stops
    ]


def _asset(name: str) -> Markup:
    return Markup(resources.files(__package__).joinpath(name).read_text("utf-8"))


def as_html(page: Page) -> str:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    environment.filters |= {
        "rows": lambda table: list(_rows(table)),
        "ranges": _ranges,
        "stops": _stops,
        "kind": lambda block: type(block).__name__,
        "base64": lambda content: base64.b64encode(content).decode(),
    }
    template = environment.from_string(str(_asset("report.html.jinja")))
    return template.render(page=page, style=_asset("report.css"), script=_asset("report.js"))
