"""Being a card, a disc or a seal is no likeness."""

import figures
import numpy as np
import pytest
from PIL import Image, ImageDraw

from hovw_core import Index, describe
from hovw_core.channels.shape.featureless import Bareness, kept_apart
from hovw_core.channels.shape.matcher import Matcher
from hovw_core.channels.shape.model import builtin_model
from hovw_core.channels.shape.signature import Signatures, pack
from hovw_core.channels.shape.terms import Weights
from hovw_core.search.reasons import likeness


def bare(kind, width, height, /, **style):
    sheet = Image.new("L", (width + 40, height + 40), 255)
    getattr(ImageDraw.Draw(sheet), kind)((20, 20, width + 20, height + 20), **style or {"fill": 0})
    return sheet


def on_card(picture):
    sheet = bare("rectangle", 420, 420)
    sheet.paste(255, (170, 170), picture.resize((110, 110)).point(lambda grey: 255 - grey))
    return sheet


def hits_of(marks, query, folder):
    records = [describe(picture) | {"id": name} for name, picture in marks.items()]
    with Index.build(folder / "index", records) as index:
        return index.search(marks[query])


@pytest.mark.parametrize(
    ("kind", "size", "style"),
    [
        ("rectangle", (200, 140), {}),
        ("rectangle", (80, 240), {}),
        ("ellipse", (200, 200), {}),
        ("ellipse", (240, 90), {}),
        ("ellipse", (200, 200), {"outline": 0, "width": 8}),
    ],
)
def test_a_bare_figure_earns_no_grade_but_its_copy_leads(kind, size, style, tmp_path):
    marks = {
        "another": bare(kind, size[0] + 14, size[1], **style),
        "flag": figures.flag(),
        "itself": bare(kind, *size, **style),
    }
    hits = hits_of(marks, "itself", tmp_path)
    assert [hit["id"] for hit in hits] == ["itself", "another", "flag"]
    assert {likeness(hit) for hit in hits} == {"remote"}


@pytest.mark.parametrize("dress", [on_card, figures.in_ring, figures.on_badge])
def test_two_devices_are_not_close_for_their_dress(dress, tmp_path):
    marks = {"flag": dress(figures.flag()), "pieces": dress(figures.pieces())}
    copy, other = hits_of(marks, "flag", tmp_path)
    assert copy["distance"] == 0
    assert likeness(other) not in ("near copy", "close")


def test_a_shared_ring_earns_two_trees_little():
    both = Signatures.read(
        [pack(describe(figures.in_ring(draw()))) for draw in (figures.flag, figures.boot)]
    )
    strict, lax = (
        1 - Matcher(builtin_model(), weights).tree_factors(both, np.float32([0.6, 0]))[0]
        for weights in (Weights(), Weights(framed=0))
    )
    assert 0 < strict < lax / 2


def test_two_cards_trees_do_not_make_a_slight_likeness_close():
    card_and_device = Bareness(np.float32([1, 0]), np.float32([0, 1]), 0.72, in_pieces=False)
    # Against a card with a distant device, and one with the same device.
    grid, pairs = np.float32([[0, 0], [0.5, 0.02]]), np.float32([[1.5, 1.5], [1.2, 0.7]])
    distances = kept_apart(np.float32([0.35, 0.1]), card_and_device, pairs, grid, np.zeros(2))
    assert distances[0] > 0.72
    assert distances[1] == pytest.approx(0.1)
