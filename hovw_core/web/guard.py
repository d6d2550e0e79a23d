"""What every request must pass, and the headers that every response carries."""

from html import escape
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .access import Access

# A route may set any of these itself.
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}

# Whoever is refused cannot load the pages' style sheet either.
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>hovw</title>
<body style="font: 1rem/1.5 system-ui; max-width: 34em; margin: 15vh auto; padding: 1em">
<h1>{heading}</h1>
{rest}
"""
_PAGE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
)
_TOKEN_FORM = """<p>Ask whoever started the server for its full address, which ends in
<code>?token=…</code>, or enter the token here.</p>
<form><label>Token <input name="token" size="32" autocomplete="off" required autofocus></label>
<button>Open</button></form>"""


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        early = None if scope["type"] == "lifespan" else self._intercept(HTTPConnection(scope))
        await (early or self._app)(scope, receive, send_with_headers)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "").lower()
        if not self._access.allows_host(host):
            return _refusal(request, 403, "this host name is not allowed; see --allow-host")
        if _is_foreign(request, host):
            return _refusal(request, 403, "requests from other sites are not allowed")
        if self._access.token is None:
            return None

        # Cookies are shared between the ports of a host, so each server names its own.
        cookie = f"hovw-token-{(request.scope.get('server') or ('', 0))[1]}"
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if self._access.allows_token(request.query_params.get("token", "").strip()):
            return _remember_token(request, cookie, self._access.token)
        offers = (bearer if scheme.lower() == "bearer" else "", request.cookies.get(cookie, ""))
        if any(map(self._access.allows_token, offers)):
            return None
        refusal = _refusal(
            request, 401, "a token is needed: open the address that the server printed"
        )
        refusal.headers["www-authenticate"] = "Bearer"
        return refusal


def _is_foreign(request: HTTPConnection, host: str) -> bool:
    origin = request.headers.get("origin")
    if origin is not None:
        return origin.lower() not in (f"http://{host}", f"https://{host}")
    # Without an Origin, another site may link to a page, but not embed or fetch anything.
    elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return elsewhere and request.headers.get("sec-fetch-dest") != "document"


def _remember_token(request: HTTPConnection, cookie: str, token: str) -> Response:
    """Move the token from the address bar into a cookie."""
    query = urlencode([item for item in request.query_params.multi_items() if item[0] != "token"])
    path = "/" + quote(request.scope["path"].lstrip("/"))
    response = RedirectResponse(f"{path}?{query}" if query else path)
    secure = request.scope["scheme"] == "https"
    response.set_cookie(cookie, token, httponly=True, samesite="lax", secure=secure)
    return response


def _refusal(request: HTTPConnection, status: int, reason: str) -> Response:
    """A page for a browser's address bar, and JSON for scripts and programs."""
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"error": reason}, status)
    heading, rest = "This page cannot be shown", f"<p>{escape(reason.capitalize())}.</p>"
    if status == 401:
        is_wrong = "token" in request.query_params
        heading = "That token is not right" if is_wrong else "This page needs a token"
        rest = _TOKEN_FORM
    headers = {"content-security-policy": _PAGE_POLICY}
    return HTMLResponse(_PAGE.format(heading=heading, rest=rest), status, headers)
