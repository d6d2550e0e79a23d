"""The local web pages. Only `access` can be imported without the `web` extra."""

from importlib.util import find_spec

from ..errors import HovwError


def require_web_extra() -> None:
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise HovwError('the web server is not installed: pip install ".[web]" in a clone')
