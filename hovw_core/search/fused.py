"""The usual ranker: the fused distance, and on request expansion and the searcher's feedback."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..channels.protocol import Aim, Floats
from ..channels.registry import AnyChannel
from ..errors import BadImageError, OptionError
from ..index.entries import Entry
from ..index.selection import Keys, Selection
from ..index.snapshot import Snapshot, in_batches
from .expansion import NEIGHBOURS, SEEDS, Neighbours, expanded_distances, kinship
from .feedback import judged_keys, with_feedback
from .finder import HELD_MARKS, Finder, Query, Scored, in_order
from .fusion import UNRELATED, WORDING
from .options import SearchOptions
from .ranking import Account, Ranking
from .scoring import Candidates

_EXPLAINED = 256  # hits at a time
_KEPT_NEIGHBOURHOODS = 50_000


class FusedRanker:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.finder = Finder(snapshot)
        self._neighbourhoods: dict[tuple[int, Aim, str | None], Neighbours] = {}

    def channels(self, options: SearchOptions) -> tuple[list[AnyChannel], Aim]:
        """Those that take part in such a search."""
        known, weights = self.snapshot.channels, self.finder.fusion.weights
        if options.channel is None:
            return [known[n] for n in known if weights[n]], Aim(options.whole_only)
        for name, channel in known.items():
            if options.channel in (name, *channel.aspects):
                aspect = None if options.channel == name else options.channel
                return [channel], Aim(options.whole_only, aspect)
        names = ", ".join(n for name in known for n in (name, *known[name].aspects)) or "none"
        fix = "; run hovw-index upgrade" if options.channel in self.snapshot.outdated else ""
        raise OptionError(f"no channel {options.channel!r}; this index has {names}{fix}")

    def rank(self, query: Entry, options: SearchOptions, allowed: Selection | None) -> Ranking:
        channels, aim = self.channels(options)
        asked = Query(query.descriptors, channels, aim, self.snapshot.key_of(query.id))
        if not asked.is_comparable:
            names = " or ".join(channel.name for channel in channels)
            fix = "; run hovw-index upgrade" if WORDING in self.snapshot.outdated else ""
            raise BadImageError(f"the query has no {names} to compare{fix}")
        if options.like or options.unlike:
            found = self._with_feedback(asked, options, allowed)
        else:
            found = self._found(asked, options, allowed)
        size = min(options.k or _EXPLAINED, _EXPLAINED)

        @lru_cache(2)
        def accounts(number: int) -> list[Account]:
            shown = np.arange(number * size, min((number + 1) * size, len(found.keys)))
            if found.accounts:
                return found.accounts(shown)
            return self._accounts(asked, found.keys[shown])

        return Ranking(found.keys, found.distances, lambda at: accounts(at // size)[at % size])

    def _found(self, query: Query, options: SearchOptions, allowed: Selection | None) -> Scored:
        if options.expand:
            return self._expanded(query, options, allowed)
        return self.finder.nearest(query, allowed, options.k, options.exhaustive)

    def _accounts(self, query: Query, keys: Keys) -> list[Account]:
        """A mark that came in through another may share no channel with the query."""
        again = self.finder.scored(query, Candidates(self.snapshot, keys))
        assert again.accounts
        given = dict(
            zip(again.keys.tolist(), again.accounts(np.arange(len(again.keys))), strict=True)
        )
        return [given.get(key) or Account(0, key, {}) for key in keys.tolist()]

    def _with_feedback(
        self, query: Query, options: SearchOptions, allowed: Selection | None
    ) -> Scored:
        liked, unliked = (judged_keys(self.snapshot, ids) for ids in (options.like, options.unlike))
        members = [query, *(self._as_query(key, query) for key in liked)]
        members = [member for member in members if member.is_comparable]
        deeper = replace(options, k=options.k and 3 * options.k + len(unliked))
        found = [self._found(member, deeper, allowed) for member in members]
        keys = np.setdiff1d(np.concatenate([each.keys for each in found]), unliked)
        if not len(keys):
            return Scored(keys, np.empty(0, np.float32))
        batches = [Candidates(self.snapshot, some) for some in in_batches(keys, HELD_MARKS)]

        def distances(member: Query) -> Floats:
            return self.finder.scored_in_batches(member, batches).distances_of(keys, UNRELATED)

        if options.expand:
            near = [each.distances_of(keys, UNRELATED) for each in found]
        else:
            near = [*map(distances, members)]
        others = (self._as_query(key, query) for key in unliked)
        far = [distances(other) for other in others if other.is_comparable]
        return in_order(keys, with_feedback(near, far))

    def _as_query(self, key: int, like: Query) -> Query:
        pages = self.snapshot.entries([key], pictures=False)[0].descriptors
        return like._replace(pages=pages, own_key=key)

    def _expanded(self, query: Query, options: SearchOptions, allowed: Selection | None) -> Scored:
        """The graph is always the whole index's: a filter only chooses among the results."""
        seeds = Neighbours(*self.finder.nearest(query, None, SEEDS)[:2])
        if not len(seeds.keys):
            return Scored(*seeds)
        kin, shared = kinship(seeds, lambda key: self._neighbours(key, query, options.channel))
        others, farther = seeds
        if allowed is not None or options.exhaustive or (options.k or np.inf) > SEEDS:
            others, farther, _ = self.finder.nearest(query, allowed, options.k, options.exhaustive)
        wanted = kin if allowed is None else kin[allowed.mask[kin]]
        if len(wanted):
            near, direct, _ = self.finder.scored(query, Candidates(self.snapshot, wanted))
            apart = ~np.isin(others, near)
            others, farther = np.append(near, others[apart]), np.append(direct, farther[apart])
        flow = dict(zip(kin.tolist(), shared.tolist(), strict=True))
        shares = np.array([flow.get(key, 0.0) for key in others.tolist()])
        return in_order(others, expanded_distances(farther, shares))

    def _neighbours(self, key: int, like: Query, channel: str | None) -> Neighbours:
        """An lru_cache of a method would make a cycle, and keep old snapshots in memory."""
        kept, name = self._neighbourhoods, (key, like.aim, channel)
        found = kept.pop(name, None)
        if found is None:
            keys, distances, _ = self.finder.nearest(
                self._as_query(key, like), None, NEIGHBOURS + 1
            )
            others = np.flatnonzero(keys != key)[:NEIGHBOURS]
            found = Neighbours(keys[others], distances[others])
        kept[name] = found
        if len(kept) > _KEPT_NEIGHBOURHOODS:
            del kept[next(iter(kept))]
        return found
