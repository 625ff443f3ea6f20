"""Write the tutorials, which ship as Markdown, as Jupyter notebooks."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from automl.errors import InputError
from automl.files import replacing

LESSONS = Path(__file__).parents[1] / "tutorials"
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def write_notebooks(folder: Path) -> Iterator[str]:
    """Write each notebook that is not there yet, and say what became of it."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder for the notebooks, new or not.")
    for lesson in sorted(LESSONS.rglob("*.md")):
        path = folder / lesson.relative_to(LESSONS).with_suffix(".ipynb")
        content = json.dumps(_notebook(lesson.read_text(encoding="utf-8")), indent=1)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            yield f"Kept {path}, which was already there."
        else:
            with replacing(path) as draft:
                draft.write_text(content, encoding="utf-8")
            yield f"Wrote {path}."


def _notebook(markdown: str) -> dict[str, Any]:
    # Splitting on a group gives text and code in turn.
    parts = re.split(r"(?ms)^```python\n(.*?)^```$", markdown)
    text: dict[str, Any] = {"cell_type": "markdown"}
    code: dict[str, Any] = {"cell_type": "code", "execution_count": None, "outputs": []}
    cells = [
        {**(code if index % 2 else text), "id": f"cell-{index}", "metadata": {}, "source": source}
        for index, part in enumerate(parts)
        if (source := part.strip())
    ]
    return {"cells": cells, "metadata": {"kernelspec": _KERNEL}, "nbformat": 4, "nbformat_minor": 5}
