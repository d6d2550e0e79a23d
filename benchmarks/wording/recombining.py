"""Made-up names that are as long as real ones, and sound like them."""

import random
import re

SYLLABLE = re.compile(
    r"[^aeiouy]*[aeiouy]+(?:[^aeiouy]*$|[^aeiouy](?=[^aeiouy]))?|.+", re.IGNORECASE
)


class Recombiner:
    def __init__(self, real: list[str]) -> None:
        self.real = [name for name in real if name.split()]
        self.words = [word for name in real for word in name.split()]

    def name(self, chance: random.Random) -> str:
        """Of real words, and of words with another's ending."""
        count = len(chance.choice(self.real).split())
        return " ".join(
            chance.choice(self.words) if count > 1 and chance.random() < 0.7 else self.word(chance)
            for _ in range(count)
        )

    def word(self, chance: random.Random) -> str:
        head, tail = (SYLLABLE.findall(chance.choice(self.words)) for _ in range(2))
        return "".join(head[: chance.randint(1, len(head))] + tail[chance.randrange(len(tail)) :])
