"""Tells the case files among a user's downloads from the images and the rest."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from ..inputs.triage import has_image_suffix
from .bulk import APPLICATIONS, OtherLayoutError, read_bulk
from .images import ARCHIVE_SUFFIXES, folder_files, is_picture, member_names

_BULK_SUFFIXES = (".zip", ".xml", ".gz")


class Downloads:
    """Proceedings and unrelated files are `others`. A damaged bulk file is an error."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.applications: list[str] = []
        self.images: list[str] = []
        self.others: list[str] = []
        for path in paths:
            if path == "-":
                self.applications.append(path)
            elif Path(path).is_dir():
                self._sort_folder(path)
            elif _holds_images(path):
                self.images.append(path)
            else:
                self._sort_bulk(path)

    def _sort_folder(self, folder: str) -> None:
        has_images = False
        for path in chain.from_iterable(folder_files(folder)):
            if _holds_images(path):
                has_images = True
            elif path.lower().endswith(_BULK_SUFFIXES):
                self._sort_bulk(path)
            else:
                self.others.append(path)
        if has_images:
            self.images.append(folder)

    def _sort_bulk(self, path: str) -> None:
        try:
            next(read_bulk(path, APPLICATIONS), None)
        except OtherLayoutError:
            self.others.append(path)
        else:
            self.applications.append(path)


def _holds_images(path: str) -> bool:
    if path.lower().endswith(ARCHIVE_SUFFIXES):
        return any(map(is_picture, member_names(path)))
    return has_image_suffix(path)
