"""Find trademarks that look alike.

The names below are the public interface. They load on first use, so commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import BuildOptions, Hit, ImageSource, Index, Record, SearchOptions, describe
    from .errors import BadImageError, BadRecordError, HovwError, OptionError

__version__ = "0.2.0"
__all__ = [
    "BadImageError",
    "BadRecordError",
    "BuildOptions",
    "Hit",
    "HovwError",
    "ImageSource",
    "Index",
    "OptionError",
    "Record",
    "SearchOptions",
    "describe",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".errors" if name.endswith("Error") else ".api", __name__), name)
