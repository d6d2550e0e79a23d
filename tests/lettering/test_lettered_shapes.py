import json

import numpy as np
import pytest
from PIL import ImageDraw
from typeset import page, png, record_of, star, write

from hovw_core.channels.chances import Chances
from hovw_core.channels.shape.matcher import Matcher, Pairing
from hovw_core.channels.shape.model import builtin_model
from hovw_core.channels.shape.signature import Signatures, pack
from hovw_core.errors import BadRecordError
from hovw_core.pipeline import Settings, advance
from hovw_core.shapes.kinds import KINDS


def signature(picture):
    return Signatures.read([pack(record_of(picture, "words"))])


def distance(query, mark):
    return float(Pairing(Matcher(builtin_model()), query, mark).match(np.array([0])).distance[0])


def chance(query, mark):
    return Chances(*np.array(builtin_model().chances)).of(distance(query, mark))


def word(text, **style):
    return signature(write(page(), text, **style))


def test_words_in_one_font_are_not_alike():
    names = "NOTION", "NICONICO", "NEBULAR", "HARVEST MOON", "LUXURY MERCATO", "BRAND X", "ORBIT X"
    marks = [word(name) for name in names]
    assert min(chance(a, b) for a in marks for b in marks if a is not b) > 1e-3


def test_a_word_finds_its_copy_at_any_size():
    mark = word("NOTION")
    assert distance(mark, mark) == pytest.approx(0, abs=1e-5)
    assert chance(word("NOTION", size=120), mark) < 1e-4


def test_an_initial_matches_its_monogram():
    name = word("Sable", size=120)
    monogram, other = word("S", size=240), word("Spiral", size=120)
    assert distance(name, monogram) < 0.7 * distance(name, other)


def test_an_initial_does_not_make_everything_close_to_a_common_line():
    name = word("Sable", size=120)
    initials = name.parts["kind"] == KINDS.index("initial")
    name.parts["rarity"] = np.where(initials, 120, 0)
    assert initials.any() and distance(name, name) == pytest.approx(0, abs=1e-5)
    assert distance(name, signature(star(page()))) > 0.7


def test_a_word_has_no_letters_for_parts():
    parts = record_of(write(page(), "NICONICO"))["parts"]
    assert {part["kind"] for part in parts if part["box"][2] - part["box"][0] < 400} == {"initial"}
    assert parts[0]["lettered"] > 0.95


def test_an_initial_that_is_set_apart_is_a_device():
    picture = write(write(page(), "K", x=140), "KESTREL", x=380)
    assert any(
        part["kind"] == "group" and part["box"][2] < 100 for part in record_of(picture)["parts"]
    )


def test_the_mark_without_its_words_is_a_part():
    def stars(picture):
        return star(star(picture, 200, 190, 80), 440, 450, 80, 7)

    picture = write(
        write(write(stars(page()), "ORSINO"), "est 1921", 430, 190, 44), "fine", 200, 450
    )
    device = record_of(picture)["parts"][1]
    assert (len(device["roots"]), device["lettered"], device["salience"]) == (2, 0, 0.95)
    assert chance(signature(stars(page())), signature(picture)) < 1e-4


def test_two_cards_are_not_alike_for_being_cards():
    cards = [page(), page()]
    for card, colour in zip(cards, ("#fc0", "#8cf"), strict=True):
        ImageDraw.Draw(card).rectangle((100, 100, 540, 540), colour)
    star(cards[0], points=7, radius=150)
    ImageDraw.Draw(cards[1]).pieslice((170, 170, 470, 470), 40, 300, "black")
    assert chance(*map(signature, cards)) > 1e-4


@pytest.mark.parametrize(
    ("lettering", "lettered"),
    [([], 0), ([{"text": "Mine"}], 1), ([{"text": "Mine", "box": [0, 0, 9e8, 9e8]}], 1)],
)
def test_given_lettering_is_kept_and_used(lettering, lettered):
    record = record_of(write(page(), "SANAFOR"), "binarize") | {"lettering": lettering}
    record = advance(record, "shapes", Settings())
    assert record["lettering"] == lettering
    assert record["parts"][0]["lettered"] == pytest.approx(lettered, abs=0.05)


@pytest.mark.parametrize(
    "lettering",
    ["ACME", ["ACME"], [{}], [{"text": "A", "box": [1]}], [{"text": "A", "outline": [1, 2, 3]}]],
)
def test_malformed_lettering_is_refused(lettering):
    record = record_of(star(page()), "binarize") | {"lettering": lettering}
    with pytest.raises(BadRecordError, match="lettering"):
        advance(record, "shapes", Settings())


def test_parts_are_found_again_with_the_lettering(invoke):
    layers = invoke("hovw-binarize", "-", input=png(write(page(), "NICONICO"))).stdout_bytes
    record = json.loads(invoke("hovw-shapes", input=layers).stdout)
    again = {name: value for name, value in record.items() if name != "parts"}
    signatures = [advance(each, "words", Settings())["signature"] for each in (record, again)]
    assert signatures[0] == signatures[1]


def test_two_eyes_are_no_lettering():
    picture = page()
    draw = ImageDraw.Draw(picture)
    for left in (60, 150):
        draw.ellipse((left, 60, left + 80, 140), outline=0, width=9)
        draw.ellipse((left + 26, 86, left + 54, 114), fill=0)
    assert record_of(picture)["lettering"] == []
