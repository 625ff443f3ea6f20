"""Keep rows and paths out of a run folder, and say what the model file keeps."""

import re
from collections.abc import Iterable, Iterator

from automl.data.task import Task
from automl.errors import listed
from automl.modeling.encoding import Categories, Words
from automl.modeling.fitting import FittedSingle
from automl.modeling.model import Model

_FOLDERS = re.compile(r"""(?<![\w/.:)])(?:[A-Za-z]:[\\/]+|/)(?:[^\s'"/\\]+[\\/]+)+""")
# A long message is cut short, perhaps inside its quotation.
_QUOTED = re.compile(r"""(?<!\w)(['"])(.+?)(?:\1(?!\w)|$)""")
_KEEPS_ROWS = re.compile(
    r"Neighbors|KNN|^(Nu)?SV[CR]$|KernelRidge|GaussianProcess|Nystroem|KernelPCA|^Label[SP]"
)
_LONG = 12


def scrubbed(task: Task, messages: Iterable[str]) -> list[str]:
    """Messages from libraries and users' code, without the folders and cells that they quote."""
    tables = filter(None, (task.table, task.test_table))
    worded = [cells for t in tables for _, cells in t.frame.items() if cells.dtype.kind == "O"]
    public = {*task.table.frame.columns, *map(str, task.target.classes)}

    def is_cell(words: str) -> bool:
        texts = (cells.astype("str").str.strip() for cells in worded)
        found = (t.str.startswith(words) if len(words) > _LONG else t == words for t in texts)
        return words not in public and any(each.any() for each in found)

    def hidden(quote: re.Match[str]) -> str:
        return "(a cell's value)" if is_cell(quote[2].strip()) else quote[0]

    return [_FOLDERS.sub("…/", _QUOTED.sub(hidden, message)) for message in messages]


def _classes(single: FittedSingle) -> Iterator[type]:
    for part in filter(
        lambda p: p is not None, (single.estimator.estimator, single.preprocessor.own)
    ):
        yield from map(type, (part, *part.get_params().values()))


def holds_rows(model: Model) -> bool:
    kinds = (kind for single in model.fitted_.singles for kind in _classes(single))
    return any(_KEEPS_ROWS.search(kind.__name__) for kind in kinds)


def readable_contents(model: Model) -> list[str]:
    """What someone who gets the model file can read in it."""
    singles, lines = model.fitted_.singles, []
    if holds_rows(model):
        lines.append("It holds training rows, as this kind of model predicts from them.")
    elif model.design.options.custom_pipeline is not None or any(
        single.family is None for single in model.recipe.singles
    ):
        lines.append("It holds whatever your own estimator or steps keep, which may be rows.")
    made = filter(None, (single.preprocessor.made for single in singles))
    encoders = [encoder for single in singles for encoder in single.preprocessor.encoders]
    encoders += [encoder for each in made for encoder in each.encoders]
    for kind, what in ((Words, "words from the text in"), (Categories, "the category names of")):
        if names := dict.fromkeys(
            e.sources[0] for e in encoders if isinstance(e, kind) and e.names
        ):
            lines.append(f"It holds {what} {listed(names, 10)}.")
    lines = lines or ["It holds the names of the columns and any classes, and no rows or words."]
    profile = "It holds the share of the training rows in broad ranges of each column."
    return lines + [profile] * (model.origin_.profile is not None)
