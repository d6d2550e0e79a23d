"""Made-up metadata with a register's spread, for filters to work on.

No field follows the order of the marks, which is the hardest case for an index.
"""

import random
from datetime import date, timedelta
from functools import cache
from itertools import accumulate

from wording.recombining import Recombiner

# The commonest classes, in order. Each class and each term is rarer than the one before.
CLASSES = [9, 35, 41, 42, 25, 16, 5, 3, 30, 36, 38, 28, 43]
CLASSES += [number for number in range(1, 46) if number not in CLASSES]
COMMON_GOODS = (
    *("computer software", "clothing", "advertising", "retail services", "footwear", "coffee"),
    *("pharmaceutical preparations", "software as a service (SaaS)", "cosmetics", "tea", "games"),
)
TERMS, OWNERS = 30_000, 300_000
LEGAL_FORMS = ("GmbH", "Ltd", "Inc.", "S.A.", "LLC", "S.r.l.", "B.V.", "AG")
FIRST_DAY, DAYS = date(1980, 1, 1), 46 * 365


class Particulars:
    def __init__(self, names: Recombiner) -> None:
        chance = random.Random(0)
        self.names, self.owner = names, cache(self._owner)
        self.terms = [*COMMON_GOODS, *(names.name(chance).lower() for _ in range(TERMS))]
        self.term_odds = [*accumulate(1 / (rank + 5) for rank in range(len(self.terms)))]
        self.class_odds = [*accumulate(1 / (rank + 2) ** 1.3 for rank in range(len(CLASSES)))]

    def meta(self, chance: random.Random) -> dict:
        classes = chance.choices(CLASSES, cum_weights=self.class_odds, k=chance.randint(1, 3))
        terms = chance.choices(self.terms, cum_weights=self.term_odds, k=chance.randint(1, 24))
        return {
            "classes": sorted({*classes}),
            "status": chance.choice(("live", "dead")),
            "filed": str(FIRST_DAY + timedelta(int(DAYS * chance.random() ** 0.5))),
            "owner": self.owner(int(OWNERS * chance.random() ** 3)),
            "goods": "; ".join(terms),
        }

    def _owner(self, number: int) -> str:
        chance = random.Random(number)
        return f"{self.names.name(chance)} {chance.choice(LEGAL_FORMS)}"
