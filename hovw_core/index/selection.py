"""A set of marks, in the forms that the vector search needs."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.int64]
Mask = NDArray[np.bool_]  # by key


class Selection:
    """Some of an index's marks, by their sorted keys, none above `last_key`."""

    def __init__(self, keys: Keys, last_key: int, notices: tuple[str, ...] = ()) -> None:
        self.keys = keys
        self.notices = notices  # what the searcher should hear about the filters that chose them
        self.last_key = last_key
        self.lanes: dict[str, tuple[NDArray[np.float32], Keys]] = {}  # kept by searches
        self._handicaps: dict[str, NDArray[np.float32]] = {}

    @classmethod
    def of(cls, mask: Mask, notices: tuple[str, ...] = ()) -> "Selection":
        selection = cls(np.flatnonzero(mask), len(mask) - 1, notices)
        selection.mask = mask
        return selection

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def mask(self) -> Mask:
        """True at each selected key."""
        mask = np.zeros(self.last_key + 1, np.bool_)
        mask[self.keys] = True
        return mask

    def handicaps(self, file: str, keys: Keys) -> NDArray[np.float32]:
        """For a file's rows, 0 where the key is selected and otherwise -inf. To add them to scores
        takes no branch for each row."""
        if file not in self._handicaps:
            by_key = np.full(self.last_key + 1, -np.inf, np.float32)
            by_key[self.keys] = 0
            self._handicaps[file] = by_key.take(keys)
        return self._handicaps[file]

    @cached_property
    def bitmap(self) -> NDArray[np.uint8]:
        return np.packbits(self.mask, bitorder="little")

    def count_between(self, first_key: int, last_key: int) -> int:
        start, stop = np.searchsorted(self.keys, (first_key, last_key + 1))
        return int(stop - start)
