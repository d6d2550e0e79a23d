"""Gathers what judges are to see: the pairs, the hidden controls, and a picture of each mark."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..errors import BadImageError, HovwError
from ..evaluation.pairs import PAIR_COLUMNS, Pair, Pairs
from ..imaging.display import display_picture, encode_picture
from ..inputs.images import ImageSource
from ..metadata.names import absolute
from ..uspto.images import SerialImages
from .controls import expected_answers
from .votes import StudyPair

PICTURE_SIDE = 900


class Study:
    """A mark is a file, relative to its table or to the working folder, or a serial number.

    A pair that is listed twice, in either direction, is judged once.
    """

    def __init__(
        self,
        pairs: str | os.PathLike[str],
        controls: str | os.PathLike[str] | None = None,
        images: SerialImages | None = None,
    ) -> None:
        self.repeated = 0
        self._images = images
        self._sources: dict[str, ImageSource] = {}
        self._unusable: set[str] = set()
        self._pairs: dict[frozenset[str], StudyPair] = {}
        for marks, pair in self._read(pairs):
            self.repeated += marks in self._pairs
            self._pairs.setdefault(marks, StudyPair(_fields(pair)))
        if controls is not None:
            self._add_controls(controls)

    def pictures(
        self, on_error: Callable[[str, BadImageError], None]
    ) -> Iterator[tuple[str, bytes]]:
        """Each mark's name and JPEG. All formats come out alike, so none gives a control away."""
        for mark in sorted(self._sources, key=lambda mark: self._sources[mark].path):
            source = self._sources.pop(mark)  # it keeps its bytes once read
            try:
                pixels, _ = display_picture(source.read(), PICTURE_SIDE)
            except BadImageError as error:
                self._unusable.add(mark)
                on_error(source.where, error)
            else:
                yield mark, encode_picture(pixels, ".jpg", 92)

    def pairs(self) -> Iterator[StudyPair]:
        """Those for which `pictures` gave both marks."""
        usable = [pair for marks, pair in self._pairs.items() if not marks & self._unusable]
        if not any(pair.candidate for pair in usable):
            raise HovwError("no pair has both of its images")
        yield from usable

    def _add_controls(self, path: str | os.PathLike[str]) -> None:
        """A control is captioned as its marks are elsewhere, lest a missing name give it away."""
        names = {
            fields[role]: fields[f"{role}_name"]
            for fields, *_ in self._pairs.values()
            for role in PAIR_COLUMNS
            if f"{role}_name" in fields
        }
        listed = list(self._read(path))
        answers = expected_answers([pair.columns for _, pair in listed], os.fspath(path))
        for (marks, pair), answer in zip(listed, answers, strict=True):
            sides = zip(PAIR_COLUMNS, (pair.query, pair.relevant), strict=True)
            captions = {f"{role}_name": names[mark] for role, mark in sides if mark in names}
            known = self._pairs.get(marks, StudyPair(captions | _fields(pair), candidate=False))
            if known.expected not in (None, answer):
                raise HovwError(f"{path}: {pair.query} and {pair.relevant} have both answers")
            self._pairs[marks] = known._replace(expected=answer)

    def _read(self, path: str | os.PathLike[str]) -> Iterable[tuple[frozenset[str], Pair]]:
        table = Pairs.read(path)
        for pair in table.pairs:
            for mark in (pair.query, pair.relevant):
                source = self._find(mark, table.folder)
                if self._sources.setdefault(mark, source) != source and not source.problem:
                    raise HovwError(f'{path}: "{mark}" is another file than in the table of pairs')
            yield frozenset((pair.query, pair.relevant)), pair

    def _find(self, mark: str, folder: str) -> ImageSource:
        if self._images is not None and (source := self._images.get(mark)):
            return source
        for path in (absolute(mark, folder), absolute(mark, Path.cwd().as_posix())):
            if os.path.isfile(path):  # noqa: PTH113 (never raises)
                return ImageSource.from_path(path)
        hint = "no such serial number in --images" if self._images else "give --images for serials"
        return ImageSource(mark, problem=f"no such image ({hint})")


def _fields(pair: Pair) -> dict[str, object]:
    return {**pair.columns, "query": pair.query, "relevant": pair.relevant}
