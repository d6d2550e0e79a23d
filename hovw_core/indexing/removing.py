"""Taking marks out of an index, which needs none of the stages."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from ..errors import HovwError, OptionError
from ..index.lifecycle import updating
from ..runtime.batch import Batch


def remove(
    folder: Path, ids: Iterable[str], where: tuple[str, ...], batch: Batch, wait: float = 0
) -> Counter[str]:
    """Remove the named marks, and those that meet all of `where`, in one transaction."""
    with updating(folder, wait) as writer:
        view = writer.view()
        chosen = view.select(where)
        if chosen and chosen.notices and len(chosen) == view.count:
            raise OptionError("that would remove every mark, by a value that none of them has")
        selected = [] if chosen is None else view.ids(chosen.keys)
        spelled = (view.ids([key])[0] if (key := view.key_of(name)) else name for name in ids)
        for mark_id in dict.fromkeys(chain(selected, spelled)):
            failed_once = writer.clear_failures([mark_id])
            if writer.delete(mark_id):
                writer.counts["removed"] += 1
            elif not failed_once:
                batch.report(mark_id, HovwError("no such id in the index"))
    return writer.counts
