"""What the OpenAPI page says of a model's rows. It shows no value from the training table."""

from typing import Any

from automl.data.schema import Column
from automl.modeling.model import Model

# For each kind of column: its JSON type, what it holds, and a made-up example.
_KINDS: dict[str, tuple[str, str, Any]] = {
    "numeric": ("number", "A number", 0),
    "boolean": ("boolean", "Yes or no", False),
    "category": ("string", "A category", "example"),
    "ordinal": ("string", "One of the ordered levels that GET /model lists", None),
    "date": ("string", "A date or time, as in ISO 8601", "2000-01-01"),
    "text": ("string", "Free text", "example"),
}
_FAULT = {"column": {"type": ["string", "null"]}, "row": {"type": ["integer", "null"]}}


def prediction_operation(model: Model, limit: str) -> dict[str, Any]:
    columns = model.design.schema.used
    row = _object({column.name: _property(column) for column in columns})
    example = [{column.name: _example(column) for column in columns}]
    answer = _object({"prediction_label": {"description": f"The predicted {model.target_.name}"}})
    fault = _object({"detail": _list(_object(_FAULT | {"msg": {"type": "string"}}))})
    return {
        "requestBody": {"required": True, "content": _json(_list(row), example=example)},
        "responses": {
            "200": {
                "description": "For each row, the label with its scores or its interval",
                "content": _json(_list(answer | {"additionalProperties": {"type": "number"}})),
            },
            "413": {"description": f"The body is larger than {limit}"},
            "422": {"description": "A bad row, counted from 0", "content": _json(fault)},
        },
    }


def _property(column: Column) -> dict[str, Any]:
    json_type, meaning, _ = _KINDS[column.kind]
    unit = f" in {column.unit}" if column.unit else ""
    return {"type": [json_type, "null"], "description": f"{meaning}{unit}, or null for a gap"}


def _example(column: Column) -> Any:
    example = _KINDS[column.kind][2]
    return f"{example}T00:00Z" if column.zoned else example


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _list(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


def _json(schema: dict[str, Any], **beside: Any) -> dict[str, Any]:
    return {"application/json": {"schema": schema, **beside}}
