"""Runs an application until it is interrupted."""

import os
import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from ..errors import HovwError
from .access import Access

_HEAD_BYTES = 512 * 1024  # an address and its referrer may each hold the longest wording


def serve(app: ASGIApp, access: Access, on_listening: Callable[[str], None]) -> None:
    """`on_listening` is given the address once connections are accepted. Port 0 is any free one."""
    family = socket.AF_INET6 if ":" in access.host else socket.AF_INET
    try:
        listener = socket.create_server((access.host, access.port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise HovwError(
            f"cannot listen on {access.host} port {access.port}: {cause}; "
            "choose another with --host or --port"
        ) from None
    with listener:
        # asyncio leaves this off for such a socket, which delays small replies by 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # an address may hold the token
            server_header=False,
            lifespan="off",
            ws="none",
            h11_max_incomplete_event_size=_HEAD_BYTES,
            timeout_graceful_shutdown=3,
        )
        on_listening(access.url(listener.getsockname()[1]))
        uvicorn.Server(config).run([listener])
