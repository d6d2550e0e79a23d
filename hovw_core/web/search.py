"""The search page and its JSON API. See docs/serve.md."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from starlette.datastructures import QueryParams, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from ..errors import OptionError
from ..inputs.images import ImageSource
from ..limits import MIB
from ..records.schema import Record
from ..report import DEFAULT_TITLE, RISKS
from ..report.hits import checked_line
from ..report.links import RecordUrl
from ..search.options import SPELLINGS, SearchOptions, Spelling
from .access import Access
from .app import json_response, make_app, page, read_json
from .classes import CLASS_TITLES
from .desk import MAX_RANK, Desk
from .uploads import previews, upload

MAX_EXPORTED = 2000
_EXPORT_BYTES = 32 * MIB
_EXPORTS = {"html": "text/html", "csv": "text/csv", "png": "image/png"}

Result = TypeVar("Result")


def search_app(
    index: str | os.PathLike[str],
    access: Access,
    max_upload_bytes: int,
    record_url: RecordUrl | None = None,
) -> ASGIApp:
    api = _Api(Desk(index, record_url), max_upload_bytes)
    routes = [
        Route("/", api.page),
        Route("/api/info", api.info),
        Route("/api/mark", api.mark),
        Route("/api/marks", api.marks, methods=["POST"], max_body_size=_EXPORT_BYTES),
        Route("/api/find", api.find),
        Route("/api/thumbnail", api.thumbnail),
        Route("/api/search", api.search, methods=["GET", "POST"], max_body_size=max_upload_bytes),
        Route("/api/picture", api.picture, methods=["POST"], max_body_size=max_upload_bytes),
        Route("/api/export", api.export, methods=["POST"], max_body_size=_EXPORT_BYTES),
    ]
    return make_app(routes, access)


class _Api:
    """Heavy work takes turns on one thread and look-ups on another. That bounds the memory that
    decoding takes, and keeps decoders that are not thread-safe apart."""

    def __init__(self, desk: Desk, max_upload_bytes: int) -> None:
        self._desk, self._max_upload_bytes = desk, max_upload_bytes
        self._heavy, self._light = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._heavy.submit(desk.warm_up)

    async def page(self, _request: Request) -> Response:
        return page(
            "search.html",
            index_name=self._desk.name,
            max_upload=self._max_upload_bytes,
            max_rank=MAX_RANK,
            risks=RISKS,
            title=DEFAULT_TITLE,
            classes=CLASS_TITLES,
        )

    async def info(self, _request: Request) -> Response:
        return json_response(await _on(self._light, self._desk.info))

    async def mark(self, request: Request) -> Response:
        return json_response(await _on(self._light, self._desk.mark, _id(request)))

    async def marks(self, request: Request) -> Response:
        ids = _listed(await read_json(request), "ids")
        if not all(isinstance(mark_id, str) for mark_id in ids):
            raise OptionError('"ids" must be texts')
        return json_response({"marks": await _on(self._light, self._desk.marks, ids)})

    async def find(self, request: Request) -> Response:
        if not (text := request.query_params.get("text", "").strip()):
            raise OptionError('give a serial number, a file name or an id as "text"')
        return json_response({"marks": await _on(self._light, self._desk.find, text)})

    async def thumbnail(self, request: Request) -> Response:
        page = request.query_params.get("page", "")[:9]
        number = int(page) if page.isdecimal() else None
        jpeg = await _on(self._light, self._desk.thumbnail, _id(request), number)
        kept = {"cache-control": "private, max-age=3600"} if "v" in request.query_params else {}
        return Response(jpeg, media_type="image/jpeg", headers=kept)

    async def search(self, request: Request) -> Response:
        options, offset = _options(request.query_params)
        query: ImageSource | Record | str = request.query_params.get("id", "")
        if request.method == "POST":
            query = await _image(request)
        query = query or options.text_as_query()
        return json_response(await _on(self._heavy, self._desk.search, query, options, offset))

    async def picture(self, request: Request) -> Response:
        region = _options(request.query_params)[0].region
        return json_response(await _on(self._heavy, previews, await _image(request), region))

    async def export(self, request: Request) -> Response:
        body = await read_json(request)
        layout, title = str(body.get("format", "html")), str(body.get("title") or DEFAULT_TITLE)
        if layout not in _EXPORTS:
            raise OptionError(f'"format" must be one of {", ".join(_EXPORTS)}')
        dated = {"searched_at": body.get("searched_at")}  # as a search's answer has it
        hits = [checked_line(dated | checked_line(hit)) for hit in _listed(body, "hits")]
        opinion = str(body.get("opinion") or "").strip()
        content = await _on(self._heavy, self._desk.export, hits, layout, title, opinion)
        saved = {"content-disposition": f'attachment; filename="hovw-report.{layout}"'}
        return Response(content, media_type=_EXPORTS[layout], headers=saved)


async def _on(thread: ThreadPoolExecutor, work: Callable[..., Result], *arguments: Any) -> Result:
    return await asyncio.get_running_loop().run_in_executor(thread, work, *arguments)


def _listed(body: dict[str, Any], name: str) -> list[Any]:
    values = body.get(name)
    if not isinstance(values, list) or len(values) > MAX_EXPORTED:
        raise OptionError(f'"{name}" must be a list of at most {MAX_EXPORTED:,}')
    return values


def _id(request: Request) -> str:
    if "id" not in request.query_params:
        raise OptionError('give the "id" of an indexed mark')
    return request.query_params["id"]


async def _image(request: Request) -> ImageSource:
    """The body itself, or the one file of a form."""
    name = request.query_params.get("name")
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        return upload(await request.body(), name or "upload")
    async with request.form(max_files=1) as form:
        files = [value for value in form.values() if isinstance(value, UploadFile)]
        if len(form) != 1 or not files:
            raise HTTPException(400, "a form must hold one file; options go in the address")
        return upload(await files[0].read(), name or files[0].filename or "upload")


def _flag(text: str) -> bool:
    return bool(("0", "1", "false", "true").index(text.lower()) % 2)


def _options(parameters: QueryParams) -> tuple[SearchOptions, int]:
    """A misspelt parameter is refused, as a filter that is ignored gives wrong hits."""
    offset = Spelling("", int, expected="a whole number", name="offset")
    known = {spelling.name: (field, spelling) for field, spelling in SPELLINGS.items()}
    known["offset"] = "offset", offset
    values: dict[str, Any] = {}
    for name in parameters.keys() - {"id", "name"}:
        if name not in known:
            raise OptionError(f'no parameter "{name}"; there are {", ".join(map(str, known))}')
        field, spelling = known[name]
        try:
            given = [*map(spelling.parse or _flag, parameters.getlist(name))]
        except ValueError:
            raise OptionError(f'"{name}" must be {spelling.expected}') from None
        values[field] = given if spelling.repeats else given[-1]
    skipped, options = values.pop("offset", 0), SearchOptions(**values)
    if options.k is None or not 0 <= skipped <= MAX_RANK - options.k:
        raise OptionError(f'"offset" must be 0 or more, and with "k" at most {MAX_RANK:,}')
    return options, skipped
