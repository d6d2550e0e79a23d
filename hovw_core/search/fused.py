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
from .crowding import uncrowded
from .expansion import NEIGHBOURS, SEEDS, Neighbours, expanded_distances, kinship
from .feedback import judged_keys, with_description, with_feedback
from .finder import HELD_MARKS, Finder, Query, Scored, in_order
from .fusion import SHAPE, UNRELATED, WORDING
from .options import SearchOptions
from .ranking import Account, Ranking
from .relatives import AMONG, with_relatives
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
        described = self._description(options)
        if not (asked.is_comparable or described):
            names = " or ".join(channel.name for channel in channels)
            fix = "; run hovw-index upgrade" if WORDING in self.snapshot.outdated else ""
            raise BadImageError(f"the query has no {names} to compare{fix}")
        if options.max_chance is not None and not asked.is_comparable:
            raise OptionError("a description alone has no chance figure; use --max-distance")
        if options.is_steered:
            found = self._steered(asked, described, options, allowed)
        else:
            found = self._found(asked, options, allowed)
            if self._brings_relatives(asked, options):
                best = found if allowed is None else self.finder.nearest_by_look(asked, AMONG)
                found = uncrowded(found, with_relatives(self.finder, asked, found, best))
        size = min(options.k or _EXPLAINED, _EXPLAINED)

        @lru_cache(2)
        def accounts(number: int) -> list[Account]:
            shown = np.arange(number * size, min((number + 1) * size, len(found.keys)))
            if found.accounts:
                return found.accounts(shown)
            direct = self._accounts(asked, found.keys[shown])
            if described:
                return [
                    *map(with_description, direct, self._accounts(described, found.keys[shown]))
                ]
            return direct

        return Ranking(found.keys, found.distances, lambda at: accounts(at // size)[at % size])

    def _brings_relatives(self, query: Query, options: SearchOptions) -> bool:
        """Not where they could push out a mark of the wanted chance. An index of an earlier
        release ranks as it did."""
        if options.direct or options.expand or options.channel or options.max_chance is not None:
            return False
        return SHAPE in query.pages[0] and not self.snapshot.outdated

    def _description(self, options: SearchOptions) -> Query | None:
        if not options.describe:
            return None
        from ..channels.deep.channel import Description

        channel = Description.of(self.snapshot.settings)
        return Query([{channel.name: channel.of_text(options.describe)}], [channel], Aim())

    def _found(self, query: Query, options: SearchOptions, allowed: Selection | None) -> Scored:
        if options.expand:
            return self._expanded(query, options, allowed)
        return self.finder.nearest(query, allowed, options.k, options.exhaustive)

    def _accounts(self, query: Query, keys: Keys) -> list[Account]:
        """A mark that came in through another may share no channel with the query."""
        given = {}
        if query.is_comparable:
            again = self.finder.scored(query, Candidates(self.snapshot, keys))
            assert again.accounts
            accounts = again.accounts(np.arange(len(again.keys)))
            given = dict(zip(again.keys.tolist(), accounts, strict=True))
        return [given.get(key) or Account(0, key, {}) for key in keys.tolist()]

    def _steered(
        self,
        query: Query,
        described: Query | None,
        options: SearchOptions,
        allowed: Selection | None,
    ) -> Scored:
        """A description counts as a liked mark does."""
        liked, unliked = (judged_keys(self.snapshot, ids) for ids in (options.like, options.unlike))
        members = [query, *(self._as_query(key, query) for key in liked)]
        members = [member for member in members if member.is_comparable]
        deeper = replace(options, k=options.k and 3 * options.k + len(unliked))
        found = [self._found(member, deeper, allowed) for member in members]
        if described:
            found.append(self._found(described, replace(deeper, expand=False), allowed))
        keys = np.setdiff1d(np.concatenate([each.keys for each in found]), unliked)
        if not len(keys):
            return Scored(keys, np.empty(0, np.float32))
        batches = [Candidates(self.snapshot, some) for some in in_batches(keys, HELD_MARKS)]

        def distances(member: Query) -> Floats:
            return self.finder.scored_in_batches(member, batches).distances_of(keys, UNRELATED)

        if options.expand:
            near = [each.distances_of(keys, UNRELATED) for each in found[: len(members)]]
        else:
            near = [*map(distances, members)]
        near += [distances(described)] if described else []
        others = (self._as_query(key, query) for key in unliked)
        far = [distances(other) for other in others if other.is_comparable]
        steered = in_order(keys, with_feedback(near, far))
        if described or not self._brings_relatives(query, options):
            return steered
        new = steered.keys[~np.isin(steered.keys, liked)][:AMONG]
        best = self.finder.scored(query, Candidates(self.snapshot, new))  # for their grounds
        best = best.moved_to(steered.distances_of(best.keys, UNRELATED))
        return steered.moved_to(with_relatives(self.finder, query, steered, best))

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
            others, farther, *_ = self.finder.nearest(query, allowed, options.k, options.exhaustive)
        wanted = kin if allowed is None else kin[allowed.mask[kin]]
        if len(wanted):
            near, direct, *_ = self.finder.scored(query, Candidates(self.snapshot, wanted))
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
            keys, distances, *_ = self.finder.nearest(
                self._as_query(key, like), None, NEIGHBOURS + 1
            )
            others = np.flatnonzero(keys != key)[:NEIGHBOURS]
            found = Neighbours(keys[others], distances[others])
        kept[name] = found
        if len(kept) > _KEPT_NEIGHBOURHOODS:
            del kept[next(iter(kept))]
        return found
