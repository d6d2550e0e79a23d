"""What a search may be asked. Importing this module loads no numpy.

The commands, the server and Python all take their options from these fields.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from ..errors import OptionError
from ..imaging.params import parse_region
from ..limits import MAX_JUDGED, MAX_WORDING_CHARACTERS

FORMATS = ("jsonl", "table", "csv", "trec")
DUPLICATE_DISTANCE = 0.1
WATCH_CHANCE = 0.0007  # under one false alert for a portfolio mark in 1,000 filings


class Spelling(NamedTuple):
    """An option as it is typed: `--max-chance P` in a command, `max_chance=P` in an address."""

    help: str
    parse: Callable[[str], Any] | None = None  # which may raise ValueError; None for a switch
    metavar: str | None = None
    expected: str = "true or false"
    name: str | None = None  # where it is not the field's
    repeats: bool = False


def _option(default: Any, *spelling: Any, **more: Any) -> Any:
    return field(default=default, metadata={"spelling": Spelling(*spelling, **more)})


def _count(text: str) -> int | None:
    return None if text.lower() == "all" else int(text)


@dataclass(frozen=True)
class SearchOptions:
    k: int | None = _option(  # None ranks every mark
        10, "How many hits to give for each query.", _count, "N|all", "a whole number, or all"
    )
    exhaustive: bool = _option(
        False, "Compare with every mark, instead of a shortlist or the nearest clusters."
    )
    direct: bool = _option(
        False, "Rank each mark by the query alone, so that its distance depends on no other hit."
    )
    expand: bool = _option(False, "Also bring in marks that resemble the best hits.")
    where: Sequence[str] = _option(
        (),
        "Only marks whose metadata meets CONDITION, such as classes=9,35..42, 'filed>=2020', "
        "status!=dead, design_codes=26.01 or owner~acme. May be repeated; all must hold.",
        str,
        "CONDITION",
        repeats=True,
    )
    max_distance: float | None = _option(
        None, "Leave out hits farther away than D.", float, "D", "a number"
    )
    max_chance: float | None = _option(
        None,
        "Leave out hits that more than this share of unrelated marks would equal.",
        float,
        "P",
        "a number",
    )
    whole_only: bool = _option(False, "Compare whole marks, not parts.", name="whole")
    channel: str | None = _option(
        None, "Rank by one channel: colour, vector:NAME, or one in a hit's scores.", str, "NAME"
    )
    region: tuple[int, int, int, int] | None = _option(
        None,
        "Search for this part of the query image, in pixels from its top left corner.",
        parse_region,
        "X,Y,W,H",
    )
    wording: str | None = _option(
        None, "Search for this name, alone or as the wording of the query image.", str, "TEXT"
    )
    describe: str | None = _option(
        None,
        'Search for marks that show this, such as "a lion\'s head", alone or beside a picture or '
        "a name. Needs an index built with --deep.",
        str,
        "TEXT",
    )
    like: Sequence[str] = _option(
        (), "Find more marks like this indexed one too. May be repeated.", str, "ID", repeats=True
    )
    unlike: Sequence[str] = _option(
        (),
        "Leave out this mark, and lower those like it. May be repeated.",
        str,
        "ID",
        repeats=True,
    )
    after_key: int = 0  # only marks added or replaced since the index's `last_key` was this

    @property
    def is_steered(self) -> bool:
        """Whether more than the query itself says what is wanted."""
        return bool(self.like or self.unlike or self.describe)

    @property
    def text(self) -> str:
        """What a search with no picture is for."""
        return (self.wording or self.describe or "").strip()

    def text_as_query(self) -> dict[str, Any]:
        """The record that stands for a search with no picture."""
        if not self.text:
            raise OptionError(
                "give a picture, the id of an indexed mark, the wording or a description"
            )
        return {"id": self.text, "meta": {}}

    def __post_init__(self) -> None:
        for name in (name for name, spelling in SPELLINGS.items() if spelling.repeats):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        if both := set(self.like) & set(self.unlike):
            raise OptionError(f'"{min(both)}" is both liked and unliked')
        if len(self.like) + len(self.unlike) > MAX_JUDGED:
            raise OptionError(f"at most {MAX_JUDGED} marks may be liked or unliked")
        if self.k is not None and self.k < 1:
            raise OptionError("the number of hits must be at least 1")
        for name, text in (("wording", self.wording), ("description", self.describe)):
            if text is not None and not 0 < len(text.strip()) <= MAX_WORDING_CHARACTERS:
                raise OptionError(
                    f"the {name} must have 1 to {MAX_WORDING_CHARACTERS:,} characters"
                )
        if self.max_distance is not None and math.isnan(self.max_distance):
            raise OptionError("the largest distance must be a number")
        if self.max_chance is not None and not 0 <= self.max_chance <= 1:
            raise OptionError("a chance lies between 0 and 1")


# By field.
SPELLINGS: dict[str, Spelling] = {
    each.name: spelling._replace(name=spelling.name or each.name)
    for each in fields(SearchOptions)
    if (spelling := each.metadata.get("spelling"))
}
