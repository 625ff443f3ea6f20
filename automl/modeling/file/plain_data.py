"""Our own parts of a model as tagged plain data, with arrays and library objects set aside."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from automl.data.schema import Schema
from automl.modeling import (
    combiners,
    encoding,
    estimators,
    fitting,
    intervals,
    preprocessing,
    profile,
    recipe,
)
from automl.modeling.plain_values import from_plain, to_plain


def _layout(kind: type, same: str, **renamed: str) -> tuple[type, dict[str, str]]:
    return kind, {name: name for name in same.split()} | renamed


# The tags and the keys are the file format: they never change. If an attribute is renamed, map
# its key to the new name here. A new attribute needs a default that suits older files.
_PARTS = {
    "recipe": _layout(
        recipe.Single,
        "id name estimator inputs family least_class_rows stops_early "
        "predicts_numbers floors_target",
    ),
    "combined recipe": _layout(recipe.Combined, "id name members combiner"),
    "combining rule": _layout(combiners.Combiner, "method weights meta balanced evens_folds"),
    "single": _layout(fitting.FittedSingle, "", preprocessing="preprocessor", learner="estimator"),
    "combined": _layout(fitting.FittedCombined, "members combiner"),
    "preprocessing": _layout(
        preprocessing.Preprocessor,
        "encoders steps names made raw",
        custom_pipeline="own",
        as_frame="frame",
    ),
    "made columns": _layout(preprocessing.MadeColumns, "schema encoders"),
    "learner": _layout(
        estimators.FittedEstimator, "estimator n_classes own_labels", classes_seen="present"
    ),
    "regressor": _layout(estimators.FittedRegressor, "estimator transformer bounds"),
    "intervals": _layout(intervals.Intervals, "trend edges errors lowest"),
    "profile": _layout(profile.Profile, "columns independent labels scores threshold"),
    "bins": _layout(profile.Bins, "shares rows edges means"),
    "numbers": _layout(encoding.Numbers, "names fill"),
    "dates": _layout(encoding.Dates, "column names parts fill"),
    "categories": _layout(encoding.Categories, "column names levels fill table"),
    "words": _layout(encoding.Words, "column names words idf"),
    "gaps": _layout(encoding.Gaps, "columns names"),
    "blend": _layout(combiners.Blend, "weights"),
    "mixture": _layout(combiners.Mixture, "weights powers"),
    "stack": _layout(combiners.Stack, "meta"),
    "temperature": _layout(combiners.Temperature, "sharpness"),
    "calibration": _layout(combiners.Calibration, "method curves"),
}
_TAGS = {kind: tag for tag, (kind, _) in _PARTS.items()}


@dataclass
class Writer:
    """Gathers `arrays`, as members of the file, and `objects`, which plain data cannot hold."""

    arrays: dict[str, bytes] = field(default_factory=dict)
    objects: list[Any] = field(default_factory=list)

    def plain(self, value: Any) -> Any:
        return to_plain(value, self._tagged)

    def _tagged(self, value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return self._array(value)
        if isinstance(value, Schema):
            return {"type": "schema", "columns": value.to_json()}
        if type(value) in _TAGS:
            return self._part(value)
        self.objects.append(value)
        return {"type": "object", "index": len(self.objects) - 1}

    def _array(self, value: Any) -> dict[str, str]:
        name, buffer = f"arrays/{len(self.arrays)}.npy", io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        self.arrays[name] = buffer.getvalue()
        return {"type": "array", "member": name}

    def _part(self, value: Any) -> dict[str, Any]:
        tag = _TAGS[type(value)]
        names = _PARTS[tag][1]
        assert set(names.values()) == {f.name for f in fields(value)}, f"{tag} would lose a field"
        return {"type": tag} | {key: self.plain(getattr(value, a)) for key, a in names.items()}


@dataclass(frozen=True)
class Reader:
    members: Mapping[str, bytes]
    object_at: Callable[[int], Any]

    def value(self, data: Any) -> Any:
        """The inverse of `Writer.plain`."""
        return from_plain(data, self._tagged)

    def _tagged(self, data: dict[str, Any]) -> Any:
        match data:
            case {"type": "array", "member": name}:
                return np.load(io.BytesIO(self.members[name]), allow_pickle=False)
            case {"type": "schema", "columns": columns}:
                return Schema.from_json(columns)
            case {"type": "object", "index": index}:
                return self.object_at(index)
            case {"type": tag}:
                kind, names = _PARTS[tag]
                return kind(**{names[key]: self.value(data[key]) for key in data if key != "type"})
        return data
