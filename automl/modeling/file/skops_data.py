"""Read a skops archive as data. Nothing that it names is imported or built."""

import io
import json
import re
import zipfile
from typing import Any

import numpy as np

from automl.modeling.onnx.learned import Learned

_SCHEMA = "schema.json"
_MEMBER = re.compile(r'"file": "([^"]+)"')
# JSON has only text for keys.
_KEYS: dict[str, Any] = dict.fromkeys(("int", "int64", "float", "float64", "bool"), json.loads)


def split(content: bytes) -> list[bytes]:
    """An archive of a list, as one archive for each item, so that each can be loaded alone."""
    source = zipfile.ZipFile(io.BytesIO(content))
    root, parts = json.loads(source.read(_SCHEMA)), []
    for item in root["content"]:
        schema, buffer = json.dumps(root | {"content": [item]}), io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as part:
            part.writestr(_SCHEMA, schema)
            for name in dict.fromkeys(_MEMBER.findall(schema)):
                part.writestr(name, source.read(name))
        parts.append(buffer.getvalue())
    return parts


def read(content: bytes) -> Any:
    """The first item of an archive of a list, with a `Learned` in the place of each object."""
    source = zipfile.ZipFile(io.BytesIO(content))

    def value(node: dict[str, Any]) -> Any:
        inside: Any = node.get("content")
        match node["__loader__"]:
            case "JsonNode":
                return json.loads(inside)
            case "ListNode":
                return [value(item) for item in inside]
            case "TupleNode":
                return tuple(value(item) for item in inside)
            case "DictNode":
                kinds = [_KEYS.get(key["__class__"], str) for key in node["key_types"]["content"]]
                pairs = zip(kinds, inside.items(), strict=False)
                return {kind(key): value(item) for kind, (key, item) in pairs}
            case "BytesNode" | "BytearrayNode":
                return source.read(node["file"])
            case "NdArrayNode" if node["type"] == "numpy":
                return np.load(io.BytesIO(source.read(node["file"])), allow_pickle=False)[()]
            case "NdArrayNode":
                items = np.fromiter(map(value, inside), object, len(inside))
                return items if len(value(node["shape"])) < 2 else np.array(list(items), object)
            case "ObjectNode" | "TreeNode" if inside:
                state = value(inside)
                state = {"items": state} if type(state) is tuple else state
            case _:
                state = None
        return Learned(node["__module__"], node["__class__"], state if type(state) is dict else {})

    return value(json.loads(source.read(_SCHEMA))["content"][0])
