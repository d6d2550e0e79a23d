"""What matching a condition asks of the place where facts are kept."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

from .scales import Span
from .values import Kind, Value


class Between(NamedTuple):
    kind: Kind
    span: Span
    closed: bool = True


class Among(NamedTuple):
    kind: Kind
    values: Collection[Value]


class Like(NamedTuple):
    kind: Kind
    glob: str


Test = Between | Among | Like


class StoredField(Protocol):
    """The facts of one field, and the marks taken so far."""

    def values(
        self, kind: Kind, start: Value | None = None, limit: int = -1, falling: bool = False
    ) -> list[Value]:
        """The distinct values from `start` on. Numbers come before text."""

    def take(self, test: Test) -> bool:
        """Take the marks that pass. False if it is certain that none does."""

    def take_all(self) -> None: ...
