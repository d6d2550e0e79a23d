"""An application from routes: guarded, with shared assets, and with errors as {"error": ...}."""

import logging
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import orjson
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from ..errors import BadImageError, BadRecordError, HovwError, OptionError
from ..records.jsonl import dumps
from .access import Access
from .guard import Guard

DEFAULT_BODY_BYTES = 64 * 1024

_HERE = Path(__file__).parent


class RejectedFiltersError(OptionError):
    def __init__(self, causes: Mapping[str, str]) -> None:
        super().__init__(next(iter(causes.values())))
        self.causes = causes  # by condition


def make_app(
    routes: Sequence[BaseRoute], access: Access, max_body_bytes: int = DEFAULT_BODY_BYTES
) -> ASGIApp:
    """A route may raise HTTPException or HovwError, and may set its own `max_body_size`."""
    assets = Mount("/static", StaticFiles(directory=_HERE / "static"))
    handlers = dict.fromkeys((HTTPException, HovwError, ClientDisconnect, Exception), _error)
    app = Starlette(
        routes=[*routes, assets], exception_handlers=handlers, max_body_size=max_body_bytes
    )
    return Guard(app, access)


def page(template: str, **values: Any) -> HTMLResponse:
    """A file of templates/, filled in with everything escaped."""
    return HTMLResponse(_templates().get_template(template).render(values))


def json_response(value: Mapping[str, Any], status: int = 200) -> Response:
    return Response(dumps(value), status, media_type="application/json")


async def read_json(request: Request) -> dict[str, Any]:
    try:
        value = orjson.loads(await request.body())
    except orjson.JSONDecodeError:
        value = None
    if not isinstance(value, dict):
        raise HTTPException(400, "the body must be a JSON object")
    return value


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(_HERE / "templates")
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)


async def _error(_request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = json_response({"error": error.detail}, error.status_code)
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, RejectedFiltersError):
        return json_response({"error": str(error), "rejected": error.causes}, 400)
    if isinstance(error, OptionError | BadImageError | BadRecordError | ClientDisconnect):
        return json_response({"error": str(error)}, 400)
    if isinstance(error, HovwError):
        logging.getLogger("hovw").warning("%s", error)
        return json_response({"error": str(error)}, 503)
    return json_response({"error": "internal error; see the server's messages"}, 500)
