"""Ranking by a query together with a description, and marks that were liked or not."""

from collections.abc import Sequence

import numpy as np

from ..channels.protocol import Floats
from ..errors import OptionError
from ..index.snapshot import Snapshot
from ..records.jsonl import printable
from .fusion import DESCRIPTION, NOTABLE, SHAPE, UNRELATED
from .ranking import Account
from .reasons import FITTING

_SOFTNESS = 0.4  # of the minimum over what is wanted
_BEYOND_UNRELATED = 0.1  # how much it counts that a mark is even farther than that
_PUSH = 0.5  # of the distance by which a mark is nearer to an unliked one than to any that is liked


def judged_keys(snapshot: Snapshot, ids: Sequence[str]) -> list[int]:
    keys = {name: snapshot.key_of(printable(name)) for name in ids}
    if missing := [name for name, key in keys.items() if key is None]:
        raise OptionError(f'no mark "{missing[0]}" in the index, to like or unlike')
    return [key for key in keys.values() if key is not None]


def with_feedback(near: Sequence[Floats], far: Sequence[Floats]) -> Floats:
    """From the marks' distances to the query and each liked mark, and to each unliked mark.

    A mark gains by being close to any that is wanted, and more by being close to all of them.
    """
    nearest, each = np.min(near, axis=0), np.array(near)
    each -= (1 - _BEYOND_UNRELATED) * np.maximum(each - UNRELATED, 0)
    distances: Floats = _SOFTNESS * np.log(1 / np.exp(-each / _SOFTNESS).mean(axis=0))
    if far:
        distances += _PUSH * np.maximum(nearest - np.min(far, axis=0), 0)
    return distances.round(5)


def with_description(direct: Account, described: Account) -> Account:
    """Why a mark is a hit, from what the query says of it and what the description does."""
    if not (direct.fields and described.fields):
        alone = described._replace(fields={"by": [DESCRIPTION], **described.fields})
        return alone if described.fields else direct
    scores = direct.fields["scores"] | described.fields["scores"]
    by = direct.fields.get("by", [SHAPE])
    if scores[DESCRIPTION] < FITTING:
        by = [*(by if direct.fields.get("chance", 1) < NOTABLE else ()), DESCRIPTION]
    return direct._replace(fields=direct.fields | {"by": by, "scores": scores})
