"""A model behind HTTP."""

import asyncio
import functools
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd
import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi_offline import FastAPIOffline
from pydantic_core import from_json, to_json
from starlette.requests import ClientDisconnect

from automl.errors import InputError
from automl.integrations.json_rows import Row, predict_rows
from automl.integrations.openapi import prediction_operation
from automl.modeling.file import archive, storing
from automl.modeling.model import Model
from automl.modeling.prediction import PredictOptions, predict
from automl.reading.cells import CellError
from automl.settings.options import TEXT, whole

MOST_BYTES, MOST_ROWS = 10_000_000, 10_000
_LIMIT = f"{MOST_BYTES // 10**6} MB or {MOST_ROWS:,} rows"
_PORT = whole(0, 65_535)
_SCRIPT = '''\
"""Serves the model beside this file. Written by automl's create_api."""

from pathlib import Path

import uvicorn

import automl

model = automl.load_model(Path(__file__).with_suffix(".automl"), trusted={own!r})
app = automl.create_api(model, coverage={coverage!r})

if __name__ == "__main__":
    uvicorn.run(app, host={host!r}, port={port}, access_log=False)
'''


def build_app(
    model: Model, coverage: float | None = None, manifest: dict[str, Any] | None = None
) -> FastAPI:
    """`coverage` is for requests that give none. `manifest` is that of the model's file."""
    if coverage is not None:  # What the model cannot give is refused now, not in every request.
        no_rows: dict[str, Any] = {column.name: [] for column in model.design.schema.used}
        predict(model, pd.DataFrame(no_rows), PredictOptions(coverage=coverage))
    app = FastAPIOffline(title=f"{model.name}, predicting {model.target_.name}", redoc_url=None)
    # One thread: the libraries and users' own steps need not be safe in several.
    worker = ThreadPoolExecutor(1)

    def answer(body: bytes, coverage: float | None) -> bytes:
        return to_json(predict_rows(model, _rows(body), coverage), inf_nan_mode="null")

    @functools.cache
    def described() -> Any:
        return manifest or json.loads(storing.packed(model)[0][archive.MANIFEST])

    @app.post("/predict", summary="Predict", openapi_extra=prediction_operation(model, _LIMIT))
    async def predictions(request: Request, coverage: float | None = coverage) -> Response:
        """Predict a list of rows. In regression, a `coverage` such as 0.9 adds an interval."""
        body = await _body(request)
        try:
            content = await asyncio.wrap_future(worker.submit(answer, body, coverage))
        except InputError as error:
            raise HTTPException(422, [_fault(error)]) from None
        return Response(content, media_type="application/json")

    @app.get("/model", summary="Describe the model")
    async def description() -> Any:
        """The manifest: its columns, classes, threshold, scores and library versions."""
        try:
            return await asyncio.wrap_future(worker.submit(described))
        except InputError as error:
            raise HTTPException(404, f"There is no manifest. {error}") from None

    @app.get("/health", summary="Say that the server is up")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return app


def serve(app: FastAPI, host: str, port: int) -> None:
    _PORT.check("port", port)
    uvicorn.run(app, host=host, port=port, access_log=False)


def write_script(
    model: Model, name: archive.Name, host: str, port: int, coverage: float | None
) -> Path:
    """Save the model, and beside it a script that serves it."""
    TEXT.check("host", host)
    _PORT.check("port", port)
    path = archive.path_for(name, ".py")
    heading = _SCRIPT.partition("\n")[0].encode()
    if path.is_file() and not path.read_bytes().startswith(heading):
        raise InputError(f"{path} is a script of your own, and would be lost. Choose another name.")
    own = storing.save(model, path.with_suffix(archive.SUFFIX))
    share = coverage and float(coverage)
    with archive.written(path) as file:
        file.write(_SCRIPT.format(own=own, coverage=share, host=host, port=port).encode())
    return path


def _too_large() -> HTTPException:
    return HTTPException(413, f"A request may hold up to {_LIMIT}. Send the rows in parts.")


async def _body(request: Request) -> bytes:
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise _too_large()
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_BYTES:
                raise _too_large()
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut short.") from None
    return bytes(body)


def _rows(body: bytes) -> list[Row]:
    try:
        rows = from_json(body)
    except ValueError as error:
        raise InputError(f"The body is not JSON: {error}.") from None
    if not isinstance(rows, list):
        raise InputError('The body must be a list of rows, as in [{"age": 41}], even for one.')
    if len(rows) > MOST_ROWS:
        raise _too_large()
    for position, row in enumerate(rows):
        if not isinstance(row, dict):
            raise CellError(
                f"Row {position} must be an object with a key per column.", row=position
            )
    return rows


def _fault(error: InputError) -> dict[str, Any]:
    """In the form of FastAPI's own errors, with the place spelled out too."""
    row, column = (error.row, error.column or None) if isinstance(error, CellError) else (None,) * 2
    place = [part for part in ("body", row, column) if part is not None]
    return {"type": "value_error", "loc": place, "msg": str(error), "row": row, "column": column}
