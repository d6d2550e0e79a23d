"""A query's nearest marks: a shortlist from every channel's lanes, by the fused distance."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..channels.protocol import Aim, Floats, Integers, Reason
from ..channels.registry import AnyChannel
from ..index.selection import Keys, Selection
from ..index.snapshot import Snapshot, in_batches
from .fusion import DEEP, SHAPE, WORDING, Blend, Distances, Fusion
from .ranking import Account
from .reasons import likeness
from .scoring import Candidates, Scoring, nearest_of_each

HELD_MARKS = 20_000  # up to so many are compared at once, and kept for the next query
_BATCH = 4000  # more are compared so many at a time
_SIFTED = 600  # a channel that shortlists more marks sifts them by itself first
_BEST_ON_A_GROUND = 8  # by look and by name, which get a distance however far the others lead
_USUAL_MARKS = 96  # that stand for the whole index when a chance is estimated
_DIGITS = 5  # beyond these, distances are rounding noise


class Query(NamedTuple):
    pages: Sequence[Mapping[str, bytes]]  # each one's descriptors
    channels: Sequence[AnyChannel]  # those that count
    aim: Aim
    own_key: int | None = None  # of the mark with the query's id, which no shortlist may lose

    @property
    def is_comparable(self) -> bool:
        return any(channel.name in page for channel in self.channels for page in self.pages)

    @property
    def looks(self) -> list[AnyChannel]:
        return [channel for channel in self.channels if channel.name != WORDING]

    def has(self, name: str) -> bool:
        counts = any(channel.name == name for channel in self.channels)
        return counts and any(name in page for page in self.pages)


class Scored(NamedTuple):
    """Nearest first."""

    keys: Keys
    distances: Floats
    accounts: Callable[[Integers], list[Account]] | None = None  # of the marks at these positions
    grounds: Floats | None = None  # (2, marks) by look and by name, if the query has both

    def moved_to(self, distances: Floats) -> "Scored":
        order, accounts = np.argsort(distances, kind="stable"), self.accounts
        return Scored(
            self.keys[order],
            distances[order],
            accounts and (lambda shown: accounts(order[shown])),
            None if self.grounds is None else self.grounds[:, order],
        )

    def distances_of(self, keys: Keys, missing: float) -> Floats:
        known = dict(zip(self.keys.tolist(), self.distances.tolist(), strict=True))
        return np.array([known.get(key, missing) for key in keys.tolist()], np.float32)


class Finder:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.fusion = Fusion(snapshot)
        self._held: tuple[Keys, Candidates] | None = None

    def nearest(
        self, query: Query, allowed: Selection | None, k: int | None, exhaustive: bool = False
    ) -> Scored:
        """At least the `k` nearest marks."""
        everyone = self.snapshot.keys(allowed)
        only_vectors = self.snapshot.preset.channel is None and len(everyone) <= HELD_MARKS
        if k and not (exhaustive or only_vectors):
            keys = self._shortlist(query, allowed, k)
            if keys is not None:
                return self._best_of(query, keys, k)
        measured = k and 200 + 10 * k
        if len(everyone) <= HELD_MARKS:
            if self._held is None or self._held[0] is not everyone:
                self._held = everyone, Candidates(self.snapshot, everyone)
            return self.scored(query, self._held[1], measured)
        batches = (Candidates(self.snapshot, keys) for keys in in_batches(everyone, _BATCH))
        return self.scored_in_batches(query, batches, measured)

    def nearest_by_look(self, query: Query, k: int) -> Scored:
        """As `nearest` in the whole index, but a mark may be missing if only its name is close."""
        keys = self._shortlist(query._replace(channels=query.looks), None, k)
        keys = self.snapshot.keys() if keys is None else keys
        return self._best_of(query, keys, k)

    def _best_of(self, query: Query, shortlist: Keys, k: int) -> Scored:
        return self.scored(query, Candidates(self.snapshot, shortlist), 20 + 2 * k)

    def scored_in_batches(
        self, query: Query, batches: Iterable[Candidates], measured: int | None = None
    ) -> Scored:
        return joined(self.scored(query, batch, measured) for batch in batches)

    def _shortlist(self, query: Query, allowed: Selection | None, k: int) -> Keys | None:
        """The marks that lead in any lane; None if that would be most of them."""
        own = [key for key in [query.own_key] if key and (allowed is None or allowed.mask[key])]
        probed = [
            (page, channel, channel.probes(page[channel.name], k, query.aim))
            for page in query.pages
            for channel in query.channels
            if channel.name in page
        ]
        widening = 1 if self.snapshot.preset.channel else 2
        while len(self.snapshot.keys(allowed)) > widening * (100 + 5 * k):
            found, exhausted = [np.array(own, np.int64)], True
            for page, channel, probes in probed:
                deeper = (probe._replace(depth=probe.depth * widening) for probe in probes)
                best = [self.snapshot.nearest(probe, allowed)[1] for probe in deeper]
                exhausted &= all((rows[:, -1] < 0).all() for rows in best)
                keys = np.setdiff1d(np.concatenate(best, axis=None), [-1])
                if probed[1:] and len(keys) > _SIFTED + 10 * k:
                    keys = self._sifted(Query([page], [channel], query.aim), keys, 60 + 4 * k)
                found.append(keys)
            keys = np.unique(np.concatenate(found))
            if len(keys) >= k or exhausted:
                return keys
            widening *= 4
        return None

    def _sifted(self, query: Query, keys: Keys, count: int) -> Keys:
        """The best by one channel's own estimates, which spares the other channels the rest."""
        candidates = Candidates(self.snapshot, keys)
        (estimates,) = (
            Scoring(query.pages[0], query.channels, candidates, query.aim).estimates().values()
        )
        return candidates.keys[np.argsort(estimates, kind="stable")[:count]]

    def scored(self, query: Query, candidates: Candidates, measured: int | None = None) -> Scored:
        """With `measured`, only so many marks, which lead by their estimates, get a distance."""
        pages, scorings, positions, distances, grounds = [], {}, [], [], []
        has_both = query.has(SHAPE) and query.has(WORDING)
        further_pages = int((candidates.slots < 0).sum())
        for number, page in enumerate(query.pages):
            if not any(channel.name in page for channel in query.channels):
                continue
            scoring, blend = scorings[number] = self._blended(query, page, candidates)
            estimates = scoring.estimates()
            wanted = _least(blend.distances(estimates), measured and measured + further_pages)
            for ground in estimates.values() if has_both else ():
                wanted |= _least(ground, _BEST_ON_A_GROUND)
            chosen = np.flatnonzero(wanted)
            exact = scoring.distances(chosen)
            pages.append(np.full(len(chosen), number))
            positions.append(chosen)
            distances.append(blend.distances(exact))
            grounds += [blend.on_one_scale(exact)] if has_both else []
        page_of, position_of, found = map(np.concatenate, (pages, positions, distances))
        found, keys = found.round(_DIGITS), candidates.keys[position_of]
        order = nearest_of_each(keys, found, len(pages) > 1 or further_pages > 0)

        def accounts(shown: Integers) -> list[Account]:
            rows = order[shown]
            given: dict[int, Account] = {}
            for number, (scoring, blend) in scorings.items():
                if len(own := rows[page_of[rows] == number]):
                    reasons = _explained(scoring, blend, position_of[own], found[own], query.aim)
                    slots = candidates.slots[position_of[own]].tolist()
                    for row, slot, reason in zip(own.tolist(), slots, reasons, strict=True):
                        given[row] = Account(number, slot, reason)
            return [given[row] for row in rows.tolist()]

        both = np.hstack(grounds)[:, order] if has_both else None
        return Scored(keys[order], found[order], accounts, both)

    def estimates(self, query: Query, candidates: Candidates) -> Floats:
        """From a query of one page to each of the candidates' pages, or NaN."""
        if not query.is_comparable:
            return np.full(len(candidates.slots), np.nan, np.float32)
        scoring, blend = self._blended(query, query.pages[0], candidates)
        return blend.distances(scoring.estimates())

    def _blended(
        self, query: Query, page: Mapping[str, bytes], candidates: Candidates
    ) -> tuple[Scoring, Blend]:
        scoring = Scoring(page, query.channels, candidates, query.aim)
        usual = partial(self._usual_distances, query, page)
        return scoring, Blend(self.fusion, scoring.channels, scoring.floor, usual)

    def _usual_distances(self, query: Query, page: Mapping[str, bytes]) -> Distances:
        looks = [channel for channel in query.channels if channel.name not in (WORDING, DEEP)]
        return Scoring(page, looks, self._usual, query.aim).estimates()

    @cached_property
    def _usual(self) -> Candidates:
        keys = self.snapshot.keys()
        return Candidates(self.snapshot, keys[:: max(1, len(keys) // _USUAL_MARKS)])


def _explained(
    scoring: Scoring, blend: Blend, chosen: Integers, fused: Floats, aim: Aim
) -> list[Reason]:
    reasons = scoring.explain(chosen)
    if aim.aspect and SHAPE in scoring.channels:  # an aspect has no chances of its own
        fused = np.array([reason["scores"][SHAPE] for reason in reasons], np.float32)
    if grounds := blend.grounds(scoring.distances(chosen)):
        reasons = [{"by": by, **why} for by, why in zip(grounds, reasons, strict=True)]
    chances = blend.chances(fused)
    if chances is None:
        return reasons
    graded = []
    for distance, chance, why in zip(fused.tolist(), chances.tolist(), reasons, strict=True):
        # Graded here, since expansion and feedback change the distance that a hit shows.
        direct = {"chance": float(f"{chance:.2g}"), **why}
        graded.append(direct | {"grade": likeness(direct | {"distance": distance})})
    return graded


def _least(values: Floats, count: int | None) -> NDArray[np.bool_]:
    """Which are among the `count` least, or tie with the next. NaN never is."""
    known = ~np.isnan(values)
    return values <= np.partition(values, count)[count] if count and count < known.sum() else known


def in_order(keys: Keys, distances: Floats) -> Scored:
    order = nearest_of_each(keys, distances, repeats=False)
    return Scored(keys[order], distances[order])


def joined(parts: Iterable[Scored]) -> Scored:
    """Of different marks. The accounts go, as they would keep all that was read."""
    keys, distances, grounds = zip(*((p.keys, p.distances, p.grounds) for p in parts), strict=True)
    both = None if grounds[0] is None else np.hstack(grounds)
    found = Scored(np.concatenate(keys), np.concatenate(distances), None, both)
    return found.moved_to(found.distances)
