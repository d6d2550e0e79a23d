"""The way in for each script here."""

import sys
from collections.abc import Callable

from hovw_core.errors import HovwError


def run(main: Callable[[], None]) -> None:
    """Call `main`, and end with one line instead of a traceback if its input is bad."""
    try:
        main()
    except (HovwError, OSError) as error:
        sys.exit(f"{sys.argv[0]}: {error}")
