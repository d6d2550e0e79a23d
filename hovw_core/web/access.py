"""Where a server listens, and who may talk to it."""

import ipaddress
import re
import secrets
import socket
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from ..errors import OptionError

_TOKEN = re.compile(r"[\w.~/=-]{16,}", re.ASCII)
_HOST_HEADER = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?")


@dataclass(frozen=True)
class Access:
    """`names` are host names by which others reach the server, directly or through a proxy."""

    host: str = "127.0.0.1"
    port: int = 0
    token: str | None = field(default=None, repr=False)
    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.token is None and self.is_shared:
            raise OptionError("a server that other machines can reach needs a token")
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise OptionError("the token must be 16 or more letters, digits or any of - _ . ~ / =")

    @classmethod
    def create(cls, host: str, port: int, token: str | None, names: Iterable[str] = ()) -> Self:
        """As the constructor, but a token that is needed and not given is made up."""
        host, names = host.strip("[]"), tuple(name.lower() for name in names)
        if token is None and (names or not _is_loopback(host)):
            token = secrets.token_urlsafe(24)
        return cls(host, port, token, names)

    @property
    def is_shared(self) -> bool:
        return bool(self.names) or not _is_loopback(self.host)

    def allows_host(self, header: str) -> bool:
        """Any site can point a name of its own at this machine, so only known names pass."""
        found = _HOST_HEADER.fullmatch(header.lower())
        if found is None:
            return False
        name = found[1] or found[2]
        if _is_loopback(name) or name in self.names:
            return True
        own_names = (self.host.lower(), socket.gethostname().lower())
        return not _is_loopback(self.host) and (name in own_names or _address(name) is not None)

    def allows_token(self, offered: str) -> bool:
        return self.token is None or secrets.compare_digest(
            offered.encode(errors="replace"), self.token.encode()
        )

    def url(self, port: int) -> str:
        address = _address(self.host)
        everywhere = not self.host or (address is not None and address.is_unspecified)
        host = socket.gethostname() if everywhere else self.host
        return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return host.lower() == "localhost" if address is None else address.is_loopback
