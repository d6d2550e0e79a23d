"""A place for caches that needs neither the package nor HOME to be writable."""

import os
import stat
from pathlib import Path


def private_folder() -> str:
    """The caches hold code that will be run, so the folder must belong to this user alone."""
    import tempfile

    folder = Path(tempfile.gettempdir()) / f"hovw-cache-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private")
    return str(folder)
