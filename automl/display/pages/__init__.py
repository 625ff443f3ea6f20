"""report.html and report.md: one content, rendered twice."""

from collections.abc import Sequence
from pathlib import Path

from automl.display.pages import background, performance, ranking, watching
from automl.display.pages.blocks import Figures, Page, Slider
from automl.display.pages.markdown import as_markdown
from automl.display.pages.web import as_html
from automl.modeling.model import Model
from automl.results.leaderboard import Leaderboard
from automl.results.study import Study


def write_pages(
    folder: Path,
    study: Study,
    board: Leaderboard,
    model: Model,
    rerun: Sequence[str],
    fingerprint: str = "",
) -> None:
    """Write both pages and their figures. It fits nothing, and scores the holdout at most once."""
    views = performance.Views.of(study, model)
    about_model = performance.sections(views, board)  # First, so that its use is counted below.
    sliders = (b for section in about_model for b in section.blocks if isinstance(b, Slider))
    headings = [*(name for slider in sliders for name in slider.metrics), *board.table.columns]
    terms = background.terms(study, views.metrics(board), headings)
    sections = [
        ranking.verdict(views, board),
        *ranking.sections(study, board),
        *about_model,
        *watching.sections(views),
        background.data(study),
        background.columns(study, model),
        ranking.failures(study, board),
        background.glossary(terms),
        background.rerun(study, model, rerun, fingerprint),
    ]
    page = Page(f"Predicting {study.task.target.name}", background.summary(study), sections, terms)
    (folder / "figures").mkdir(exist_ok=True)
    for block in (block for section in sections for block in section.blocks):
        for picture in block.pictures if isinstance(block, Figures) else ():
            (folder / picture.path).write_bytes(picture.svg)
    for name, render in (("report.html", as_html), ("report.md", as_markdown)):
        (folder / name).write_text(render(page), "utf-8", "backslashreplace", "\n")
