"""Which names are close, and how that is explained."""

import random

import numpy as np
import pytest

from hovw_core.channels.wording.descriptor import pack
from hovw_core.channels.wording.explanation import Match, Side, explain
from hovw_core.channels.wording.scoring import DIFFERENT, RESPELLED, distances
from hovw_core.channels.wording.shortlist import WIDTH, rows, scan
from hovw_core.channels.wording.sound import said

# One unrelated pair in 1,000 comes within 0.5.
CLOSE, FAR = 0.3, 0.7


def given(*wordings):
    return pack(wordings)


def read(*texts, **fields):
    """Lines of falling size."""
    return pack(
        [], [{"text": text, "height": 0.2 / 4**n, **fields} for n, text in enumerate(texts)]
    )


def distance(query, mark):
    query, mark = (given(each) if isinstance(each, str) else each for each in (query, mark))
    return float(distances(query, [mark])[0])


def explained(query, mark):
    """Among other marks, of which one has several names."""
    return [*explain(query, [given("XQ-4U", "Kalo 7"), mark, given("Zorn")])][1]


@pytest.fixture(scope="module")
def register():
    chance = random.Random(0)
    syllables = [one + two for one in "bcdfghklmnprstvz" for two in "aeiou"]

    def word():
        return "".join(chance.choices(syllables, k=chance.randint(1, 4)))

    return [
        given(" ".join(word() for _ in range(chance.choice([1, 1, 2, 5])))) for _ in range(3000)
    ]


@pytest.mark.parametrize(
    "name", ["a", "AC", "The", "Group", "7", "+", "& &", "青", "😀", "la " * 900]
)
def test_the_same_name_is_at_zero_whatever_it_is(name):
    assert distance(name, f" {name.upper()} ") == 0


@pytest.mark.parametrize(
    ("one", "other", "how"),
    [
        ("Kéra Höf", "KERA HOF", "same"),
        ("Жуков", "Zhukov", "same"),
        ("シャープ", "Shapu", "same"),
        ("Zen\u00adtara®", "ZENTARA", "same"),
        ("Jack's", "JACKS", "same"),
        ("Be One", "beone", "joined or split"),
        ("H.U.G", "hug", "joined or split"),
        ("7 UP", "Seven-Up", "written out"),
        ("Century 21", "century twenty-one", "written out"),
        ("1st Zorn", "First Zorn", "written out"),
        ("Bio+", "bio plus", "written out"),
        ("Kalo & Zorn", "Kalo and Zorn", "written out"),
        ("青岛", "Qingdao", "written out"),
    ],
)
def test_another_way_to_write_a_name_comes_next(one, other, how):
    assert distance(one, other) == distance(other, one) == pytest.approx(RESPELLED)
    (match,) = explained(given(one), given(other)).matches
    assert match == Match(one.removesuffix("®"), other, how)


@pytest.mark.parametrize(
    ("one", "other", "match"),
    [
        ("SANAFOR", "SANAFOS", ("SANAFOR", "SANAFOS", "one letter apart")),
        ("Velmora", "Velmroa", ("Velmora", "Velmroa", "one letter apart")),
        ("KWIK", "Quick", ("KWIK", "Quick", "sounds alike")),
        ("Nite", "Knight", ("Nite", "Knight", "sounds alike")),
        ("Fotonix", "Photonics", ("Fotonix", "Photonics", "sounds alike")),
        ("Zorn Kalo", "KALO ZORN", ("Zorn Kalo", "KALO ZORN", "swapped")),
        ("Meat Zero", "zeromeat", ("Meat Zero", "zeromeat", "swapped")),
        ("Sanafor", "Dr. Wick's SANAFOR Ltd", ("Sanafor", "SANAFOR", "same")),
        ("Velmora", "myvelmorashop", ("Velmora", "myvelmorashop", "contains")),
        ("Velmoxin", "Velmodur", ("Velmoxin", "Velmodur", "same start")),
        ("Ora Velmora", "Alka-Velmora", ("Velmora", "Velmora", "same")),
        ("Жуков", "Жукова", ("Жуков", "Жукова", "one letter apart")),
        ("ハピクラ", "ハピクラブ", ("ハピクラ", "ハピクラブ", "contains")),
        ("青汁道", "青汁", ("青汁道", "青汁", "contains")),
        ("デコラ", "DECORA", ("デコラ", "DECORA", "one letter apart")),
    ],
)
def test_alike_names_are_close_and_say_why(one, other, match):
    assert DIFFERENT <= distance(one, other) < CLOSE
    assert distance(other, one) < CLOSE
    assert explained(given(one), given(other)).matches == (Match(*match),)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("NOTION", "NICONICO"),
        ("N", "NOTION"),
        ("M Kalo", "M Zorn"),
        ("The Kalo", "The Zorn"),
        ("Kalo GmbH", "Zorn GmbH"),
        ("Kalo Pharmaceuticals Limited", "Zorn Pharmaceuticals Limited"),
        ("Kalo since 1985", "Zorn since 1985"),
        ("Group", "Zorn Group"),
        ("青汁道", "綺羅風"),
        ("ハピクラ", "ビスキュート"),
        ("+", "&"),
    ],
)
def test_a_shared_letter_or_common_word_is_not_enough(one, other):
    assert min(distance(one, other), distance(other, one)) > FAR


def test_a_rare_word_counts_for_more_than_a_common_one():
    assert distance("Zorn Energy", "Zorn Kalo") < CLOSE < distance("Zorn Energy", "Kalo Energy")


def test_the_same_chinese_characters_beat_others_that_sound_the_same():
    assert distance("青汁道", "青汁道场") < distance("青汁道", "清之到") < FAR


def test_the_best_of_several_wordings_counts():
    mark = given("XQ-4U", "Velmora")
    assert distance("Velmora", mark) == 0
    assert explained(given("Velmoro"), mark).mark == Side("given", "Velmora")


def test_given_wording_outranks_what_is_read_but_that_is_still_found():
    only_in_picture = pack(["Kalo"], [{"text": "VELMORA"}])
    assert distance("Velmora", "Velmora") < distance("Velmora", only_in_picture) < CLOSE
    assert explained(given("Velmora"), only_in_picture).mark == Side("read", "VELMORA")
    assert explained(given("Kalo"), only_in_picture).mark == Side("given", "Kalo")


def test_large_lettering_counts_for_more_than_small():
    large, small = read("VELMORA", "KALOZORN"), read("KALOZORN", "VELMORA")
    assert distance("Velmora", large) < distance("Velmora", small)
    assert explained(given("Velmora"), large).mark.wording == "VELMORA / KALOZORN"


@pytest.mark.parametrize(
    ("text", "doubt"), [("VEKMO", {"K": 0.5, "L": 0.4}), ("VEKLMO", {"K": 0.5, "": 0.5})]
)
def test_doubts_are_used_on_either_side(text, doubt):
    sure = read(text)
    unsure = read(text, doubts=[doubt if letter == "K" else None for letter in text])
    assert distance("Velmo", unsure) < distance("Velmo", sure)
    assert distance(unsure, "Velmo") < distance(sure, "Velmo")


def test_one_letter_read_in_two_pictures_is_not_the_same_name():
    assert distance(read("N", confidence=0.8), read("N", confidence=0.9)) > FAR
    assert distance(read("N", "NOTION"), read("N", "NICONICO")) > FAR
    assert distance(read("NOTION", confidence=0.8), read("NOTION", confidence=0.9)) == 0


def test_rows_of_dots_that_were_read_as_letters_are_no_name():
    assert distance(read("OOO"), read("OOO", confidence=0.9)) == 1
    assert distance("OOO", read("OOO", "OOO")) == distance(read("OOOO"), "Zoooom") == 1
    assert distance("OOO", "OOO") == distance(read("OYO"), "OYO") == 0


def test_lines_in_other_scripts_are_compared_as_runs_of_shapes():
    def shapes(*numbers):
        return read("", glyphs="".join(chr(0xE000 + number) for number in numbers))

    query, near = shapes(3, 14, 15, 9, 26, 5), shapes(3, 14, 15, 40, 26, 5)
    assert distance(query, near) < CLOSE
    assert distance(query, shapes(5, 26, 9, 15, 14, 3)) > FAR
    assert explained(query, near).matches == (Match("", "", "same shapes"),)


@pytest.mark.parametrize(
    ("numeral", "words"),
    [
        ("007", "zerozeroseven"),
        ("40", "forty"),
        ("365", "threehundredsixtyfive"),
        ("1900", "nineteenhundred"),
        ("2001", "twothousandone"),
        ("12345", None),
    ],
)
def test_numerals_are_said(numeral, words):
    assert said(numeral) == words


def test_a_distance_does_not_depend_on_the_other_marks(register):
    query = read("KALO MIRA", "SUNEDO 24", doubts=None)
    marks = [*register, read("KALO", doubts=[None, {"A": 0.5, "O": 0.4}, None, None])]
    together = distances(query, marks)
    chosen = [*np.argsort(together)[:20], *range(0, len(marks), 100)]
    assert [distance(query, marks[at]) for at in chosen] == together[chosen].tolist()
    assert np.median(together) > 0.9
    assert distances(query, []).shape == (0,)


@pytest.mark.parametrize("name", ["Kalomira", "Phy", "Zuku Benato", "do re mi fa so la ti kamelo"])
def test_the_scan_keeps_the_best_marks(register, name):
    table, owners = rows(register)
    listed = owners[np.argsort(-scan(given(name), table))[:200]]
    assert set(np.argsort(distances(given(name), register))[:3]) <= set(listed)


def test_the_scan_finds_a_word_late_in_a_long_name_or_among_many_wordings(register):
    late = given("the quite old and most honourable firm of Velmoxin")
    many = given(*(f"name {letter * 5}" for letter in "abcdefghij"), "Velmoxin")
    table, owners = rows([*register, late, many])
    best = owners[np.argsort(-scan(given("Velmoxin"), table))[:2]]
    assert set(best) == {len(register), len(register) + 1}
    assert np.bincount(owners).max() <= 6


def test_rows_may_be_read_only_and_unaligned(register):
    table, _ = rows(register)
    stored = np.frombuffer(b"\0" + table.tobytes(), np.uint8, offset=1).reshape(-1, WIDTH)
    assert np.array_equal(scan(register[0], stored), scan(register[0], table))
    assert scan(register[0], rows([])[0]).shape == (0,)
