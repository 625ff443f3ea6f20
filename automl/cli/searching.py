"""What `compare`, `auto` and `run` share: set up, search, and keep the run in a folder."""

from dataclasses import replace
from pathlib import Path

from automl.experiment import Experiment
from automl.settings import Auto, Compare, Setup


def search(settings: Setup, request: Compare | Auto, out: str | None, format: str) -> None:
    experiment = Experiment()
    experiment.output_format = format
    folder = None if out is None else Path(out).expanduser()
    experiment.setup(**replace(settings, checkpoint=folder or settings.checkpoint).values())
    if folder is not None and _resumed_whole(experiment, request, folder):
        return
    call = experiment.compare_models if isinstance(request, Compare) else experiment.auto_model
    try:
        call(**request.values())
    finally:
        # Once the winner is settled, there is a model even after Ctrl-C.
        if folder is not None and (models := experiment.study.history.search.models):
            experiment.save_report(folder, models[0])


def _resumed_whole(experiment: Experiment, request: Compare | Auto, folder: Path) -> bool:
    """Check the folder and take up what it holds. True if that leaves nothing to do."""
    from automl.display.console import Console
    from automl.display.summaries import steps_notes, steps_table
    from automl.display.tables import Sheet
    from automl.results.history import Step
    from automl.runs import resuming
    from automl.runs.folder import checked_path

    checked_path(folder)
    study = experiment.study
    if isinstance(request, Compare):
        resuming.reuse_model(study, folder)
        return False
    record = resuming.finished_search(study, request, folder)
    if record is None:
        return False
    steps = [Step(**step) for step in record["steps"]]
    console = Console(format=experiment.output_format)
    console.table(Sheet(steps_table(steps, record["sort"]), request.round))
    console.notes([*steps_notes(steps), *record["verdict"]["lines"]], result=True)
    console.notes([f"{folder} already holds this run. To search further, give a larger budget."])
    return True
