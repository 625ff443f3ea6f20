"""A figure that carries its own style, shows once in a notebook, and saves itself."""

import contextlib
import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import wcwidth
from matplotlib import style
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from automl.display import text
from automl.display.plots import fonts
from automl.display.plots.chart import GREY, INK, Chart
from automl.errors import InputError, listed
from automl.files import write_whole

# Without a date, the same figure is the same file.
_FORMATS: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
}
_DPI, _CAPTION_LETTERS_PER_INCH, _CAPTION_LINE_INCHES = 100, 16, 0.14
_STYLE: dict[str, Any] = {
    "text.parse_math": False,
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.titlesize": 11.5,
    "axes.titlepad": 9,
    "axes.edgecolor": "#9aa3ad",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e9ed",
    "xtick.color": "#9aa3ad",
    "ytick.color": "#9aa3ad",
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 1.8,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.1,
    "svg.hashsalt": "automl",
}


class Canvas(Figure):
    """matplotlib reads its settings when it draws, so the style is applied at each drawing."""

    families: Sequence[str] = (fonts.BASE,)
    missing = ""
    """The characters that no installed font has."""
    live_text = False
    """Whether an SVG holds text for its viewer to set, in place of outlines."""
    _shown: tuple[int, Any] | None = None

    @contextlib.contextmanager
    def styled(self) -> Iterator[None]:
        own = {
            "font.family": list(self.families),
            "savefig.dpi": 2 * self.dpi,
            "svg.fonttype": "none" if self.live_text else "path",
            # Journals ask for type 42, which cannot embed the usual CJK fonts.
            "pdf.fonttype": 42 if len(self.families) == 1 else 3,
        }
        with style.context(["default", _STYLE | own]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            yield

    def draw(self, renderer: RendererBase) -> None:
        with self.styled():
            super().draw(renderer)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with self.styled():
            super().savefig(*args, **kwargs)

    def rendered(self, format: str) -> bytes:
        content = io.BytesIO()
        self.savefig(content, format=format, metadata=_FORMATS[format])
        return content.getvalue()

    def for_page(self) -> bytes:
        """An SVG whose text the browser sets. The figure is laid out once, and then stays so."""
        self.live_text = True
        with self.styled():
            if engine := self.get_layout_engine():
                engine.execute(self)
            self.set_layout_engine(None)
        return self.rendered("svg")

    def choose_fonts(self) -> None:
        texts = self.findobj(Text)
        self.families, self.missing = fonts.fonts_for("".join(each.get_text() for each in texts))
        for each in texts:
            each.set_fontfamily([*self.families, "sans-serif"])

    def display(self) -> None:
        """Show in a notebook. Asked again by the same cell, it updates the picture in place."""
        ipython: Any = sys.modules["IPython"]
        cell, width = ipython.get_ipython().execution_count, round(self.bbox.width)
        picture = ipython.display.Image(self.rendered("png"), width=width)
        if self._shown and self._shown[0] == cell:
            self._shown[1].update(picture)
        else:
            self._shown = cell, ipython.display.display(picture, display_id=True)

    _ipython_display_ = display


def compose(charts: Sequence[Chart], caption: str, scale: float = 1) -> Canvas:
    """One chart, or several in two columns, above a caption."""
    columns = min(len(charts), 2)
    rows = [charts[start : start + columns] for start in range(0, len(charts), columns)]
    heights = [max(chart.height for chart in row) for row in rows]
    width = columns * max(chart.width for chart in charts)
    lines = wcwidth.wrap(text.plain(caption), int(width * _CAPTION_LETTERS_PER_INCH))
    with Canvas().styled():
        size = (width, sum(heights) + _CAPTION_LINE_INCHES * len(lines))
        figure = Canvas(size, _DPI * scale, layout="constrained")
        FigureCanvasAgg(figure)
        grid = figure.add_gridspec(len(rows), columns, height_ratios=heights)
        for index, chart in enumerate(charts):
            cell = grid[divmod(index, columns)]
            # A panel of its own keeps one chart's long labels from squeezing the others.
            axes = figure.add_subfigure(cell).subplots() if columns > 1 else figure.subplots()
            axes.set_title(chart.title)
            chart.draw(axes)
        figure.supxlabel("\n".join(lines), x=0.1 / width, ha="left", size=8, color=GREY)
        figure.choose_fonts()
    return figure


def destination(save: object, name: str) -> Path | None:
    """The file that a `save` option asks for."""
    if isinstance(save, bool):
        return Path(f"{name}.png") if save else None
    if not isinstance(save, str | os.PathLike):
        raise InputError(f"save must be True, False, a file or a folder; got {save!r}.")
    path = Path(save).expanduser()
    if path.is_dir() or not path.suffix or str(save).endswith(("/", os.sep)):
        return path / f"{name}.png"
    if path.suffix[1:].lower() not in _FORMATS:
        raise InputError(
            f"A figure cannot be saved as {path.suffix!r}. End the name with one of "
            f"{listed(f'.{format}' for format in _FORMATS)}, or give a folder."
        )
    return path


def write(figure: Canvas, path: Path) -> None:
    content = figure.rendered(path.suffix[1:].lower())
    try:
        write_whole(path, content)
    except OSError as error:
        raise InputError(
            f"The figure cannot be written to {path} ({error.strerror}). Give save another path."
        ) from error
