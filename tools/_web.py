"""The options and the start-up that the commands with a web page share."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import click

from ._options import Decorator, stack
from ._runner import say

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from hovw_core.web.access import Access


def server_options(default_port: int) -> Decorator:
    """--host, --port and --allow-host, passed as the keyword argument `access`."""
    return stack(
        click.option(
            "--host",
            default="127.0.0.1",
            show_default=True,
            metavar="ADDRESS",
            help="Listen here. Anywhere but on loopback, visitors need a token: "
            "the one in HOVW_TOKEN, or else a random one that is printed.",
        ),
        click.option(
            "--port",
            type=click.IntRange(0, 65535),
            default=default_port,
            show_default=True,
            metavar="N",
            help="0 takes any free port.",
        ),
        click.option(
            "--allow-host",
            multiple=True,
            metavar="NAME",
            help="Also answer to this host name, such as a proxy's. Visitors then need the token.",
        ),
        _pass_access,
    )


def run_server(app: ASGIApp, access: Access) -> None:
    """Print the address and serve until interrupted. A token of the user's is not printed."""
    from hovw_core.web.server import serve

    def announce(url: str) -> None:
        if access.token is not None:
            own = access.token == os.environ.get("HOVW_TOKEN")
            url += f"?token={'$HOVW_TOKEN' if own else quote(access.token)}"
        say(f"open {url} (Ctrl-C stops the server)")

    serve(app, access, announce)


def _pass_access(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def run(host: str, port: int, allow_host: tuple[str, ...], **options: Any) -> None:
        from hovw_core.web import require_web_extra
        from hovw_core.web.access import Access

        require_web_extra()
        token = os.environ.get("HOVW_TOKEN") or None
        function(access=Access.create(host, port, token, allow_host), **options)

    return run
