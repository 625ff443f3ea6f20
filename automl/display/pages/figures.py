"""Charts as pictures for a page."""

from dataclasses import replace

from automl.display.pages.blocks import Figures, Picture
from automl.display.plots import canvas
from automl.display.plots.chart import Chart

# A narrower chart has larger letters when it is fitted to a phone.
_NARROWER = 0.85


def figures(charts: dict[str, Chart]) -> Figures:
    """The captions stay text, so that the page sets them at its own size."""

    def picture(name: str, chart: Chart) -> Picture:
        narrow = replace(chart, width=_NARROWER * chart.width, height=chart.height - 0.2)
        svg = canvas.compose([narrow], "").for_page()
        return Picture(f"figures/{name}.svg", chart.title, chart.caption, svg)

    return Figures([picture(name, chart) for name, chart in charts.items()])
