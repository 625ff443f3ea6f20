"""Save a model, and load it again without running any code from the file."""

import json
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from automl.data.schema import Schema
from automl.data.target import Target
from automl.errors import Failure, InputError, attempt, guarded, listed
from automl.migrations import FORMAT, upgraded_model
from automl.modeling.file import archive, objects, probe, trust
from automl.modeling.file.other_versions import Salvage
from automl.modeling.file.plain_data import Reader, Writer
from automl.modeling.model import Design, Model, Origin
from automl.modeling.onnx.learned import LIBRARIES
from automl.settings import Preprocessing
from automl.versions import library_versions
from automl.wording import spelled

_PARTS, _OBJECTS = "model.json", "objects.skops"
# The fields of a Design that are plain values, which is all but the first four.
_DESIGN_VALUES = [declared.name for declared in fields(Design)[4:]]
# The libraries that only some models use, by the name under which they are imported.
_OPTIONAL = {
    "catboost": "catboost",
    "imbalanced-learn": "imblearn",
    "lightgbm": "lightgbm",
    "scikit-learn-intelex": "sklearnex",
    "xgboost": "xgboost",
    "xgboost-cpu": "xgboost",
}


def save(model: Model, path: Path) -> list[str]:
    """Write the file, if it loads back the same. Gives the names that `load` must be told."""
    members, own = packed(model)
    archive.write(path, members)
    return own


def packed(model: Model) -> tuple[dict[str, bytes], list[str]]:
    """The file's members, and the names of the user's own code in them."""
    writer = Writer()
    parts = _parts(model, writer)
    try:
        content, own, used = objects.dump(writer.objects)
    except InputError as error:
        raise InputError(f"{model.name} cannot be saved: {error}") from None
    members = {
        archive.MANIFEST: archive.as_json(_manifest(model, writer, own, used), 2),
        _PARTS: archive.as_json(parts),
        _OBJECTS: content,
        **writer.arrays,
    }
    back, _ = attempt(lambda: _restored(members, used, own))
    if isinstance(back, Failure):
        raise InputError(
            f"{model.name} cannot be saved, as it would not load back: {back.reason}."
            + (f" Check that {listed(own)} keeps its state in plain attributes." if own else "")
        )
    return members, own


def load(path: Path, trusted: Any = ()) -> Model:
    allowed = trust.names_of(trusted)
    members = archive.read(path)
    manifest = json.loads(members[archive.MANIFEST])
    used = _explained(path, manifest, lambda: objects.names_in(members[_OBJECTS]))
    unknown = [name for name in trust.own_code(used) if name not in allowed]
    # A library's class is also unknown once it has moved, or if that library is not installed.
    if strangers := [n for n in unknown if n in manifest["own_code"] or not _of_library(n)]:
        raise InputError(
            f"{path.name} uses {listed(strangers)}, which loading would import and run. If you "
            f"trust that code, pass {spelled('trusted', strangers)}." + _install_advice(manifest)
        )
    model, checked = _explained(path, manifest, lambda: _restored(members, used, allowed))
    if not checked and (advice := _install_advice(manifest)):
        warnings.warn(f"{path.name} holds no rows to check it by.{advice}", stacklevel=3)
    return model


def _manifest(model: Model, writer: Writer, own: list[str], used: list[str]) -> dict[str, Any]:
    target = model.target_
    imported = {name.partition(".")[0] for name in used}
    return {
        "kind": archive.KIND,
        "format": FORMAT,
        "task": target.kind.NAME,
        "model": model.name,
        "target": target.name,
        "classes": list(target.classes),
        "positive_class": None if target.positive is None else target.classes[target.positive],
        "threshold": writer.plain(model.threshold),
        "scores": {name: writer.plain(score) for name, score in model.origin_.scores.items()},
        "own_code": own,
        "libraries": {
            name: version
            for name, version in library_versions().items()
            if name not in _OPTIONAL or _OPTIONAL[name] in imported
        },
        "columns": model.design.schema.to_json(),
        "source": model.design.schema.source_to_json(),
    }


def _parts(model: Model, writer: Writer) -> dict[str, Any]:
    design, check = model.design, probe.make(model)
    return {
        "recipe": writer.plain(model.recipe),
        "options": {name: writer.plain(value) for name, value in design.options.values().items()},
        **{name: getattr(design, name) for name in _DESIGN_VALUES},
        "setup_target": design.target.to_json(),
        "target": model.target_.to_json(),
        "origin": {
            "split": model.origin_.split,
            "row": model.origin_.evaluation,
            "columns": model.origin_.columns,
            "costs": model.origin_.costs,
        },
        "intervals": writer.plain(model.origin_.intervals),
        "profile": writer.plain(model.origin_.profile),
        "fitted": writer.plain(model.fitted_),
        "check": check and {"rows": check[0], "scores": writer.plain(check[1])},
    }


def _of_library(name: str) -> bool:
    return name.partition(".")[0] in (*LIBRARIES, "_loss", "numpy", "scipy")


def _restored(
    members: Mapping[str, bytes], used: list[str], allowed: Collection[str]
) -> tuple[Model, bool]:
    """The model, and whether there were rows to check it by.

    The libraries' own objects are used where they load and pass the check, and ONNX graphs of
    what they learned where they do not.
    """
    content, manifest = members[_OBJECTS], json.loads(members[archive.MANIFEST])

    def as_saved() -> tuple[Model, bool]:
        object_at = objects.load(content, used).__getitem__
        return _unpacked(members, object_at, object_at)

    at_home = not _install_advice(manifest) and set(trust.own_code(used)) <= set(allowed)
    if at_home and not isinstance(found := guarded(as_saved), Failure):
        return found
    salvage = Salvage(content, allowed)

    def salvaged(prefer_graph: bool) -> tuple[Model, bool]:
        fitted = partial(salvage.fitted, prefer_graph=prefer_graph)
        return _unpacked(members, salvage.unfitted, fitted)

    found = guarded(lambda: salvaged(prefer_graph=False))
    return salvaged(prefer_graph=True) if isinstance(found, Failure) else found


def _unpacked(
    members: Mapping[str, bytes], unfitted: Callable[[int], Any], fitted: Callable[[int], Any]
) -> tuple[Model, bool]:
    manifest, parts = upgraded_model(members[archive.MANIFEST], members[_PARTS])
    read = Reader(members, unfitted).value
    design = Design(
        read(parts["recipe"]),
        Schema.from_json(manifest["columns"], manifest.get("source")),
        Target.from_json(parts["setup_target"]),
        Preprocessing(**{name: read(value) for name, value in parts["options"].items()}),
        **{name: parts[name] for name in _DESIGN_VALUES},
    )
    scores = {name: read(score) for name, score in manifest["scores"].items()}
    stored = parts["origin"]
    origin = Origin(
        stored["split"],
        stored["row"],
        scores,
        intervals=read(parts.get("intervals")),
        columns=stored.get("columns", {}),
        costs=stored.get("costs"),
        profile=read(parts.get("profile")),
    )
    learned = Reader(members, fitted).value(parts["fitted"])
    model = Model.of(design, learned, read(manifest["threshold"]), origin)
    model.target_ = Target.from_json(parts["target"])
    check = parts["check"]
    if check and not probe.agree(probe.scores(model, check["rows"]), read(check["scores"])):
        raise InputError("it predicts its check rows differently from when it was saved")
    return model, bool(check)


def _explained[Result](
    path: Path, manifest: Mapping[str, Any], work: Callable[[], Result]
) -> Result:
    """The libraries' own warnings about versions are dropped: the check rows settle that."""
    result, _ = attempt(work)
    if not isinstance(result, Failure):
        return result
    advice = _install_advice(manifest)
    if own := manifest.get("own_code"):
        advice += f" It needs {listed(own)} to be importable, and as it was then."
    raise InputError(
        f"{path.name} cannot be loaded: {result.reason}.{advice or ' Save the model again.'}"
    )


def _install_advice(manifest: Mapping[str, Any]) -> str:
    here = library_versions()
    # Every later release of ours reads the file, and pip has none of them to fetch.
    theirs = {n: v for n, v in manifest["libraries"].items() if n != "automl-harness"}
    pins = [f"{n}=={v}" for n, v in theirs.items() if here.get(n) != v]
    if not pins:
        return ""
    return (
        f" It was saved under other library versions; to match them: pip install {' '.join(pins)}"
    )
