"""All that a map asks of its items. Any other object counts as small, quick and self-contained."""

from typing import Any, Protocol, Self, TypeGuard


class Image(Protocol):
    """An item that is still to be decoded, which is slow and may crash or hang a process."""

    def loaded(self) -> Self:
        """A copy that needs none of this machine's files."""


def is_image(item: Any) -> TypeGuard[Image]:
    return hasattr(item, "loaded")


def held_bytes(item: Any) -> int:
    """The size of the data in an item that says so, by which batches are bounded."""
    return getattr(item, "held_bytes", 0)
