import io

import pytest
from PIL import Image, TiffImagePlugin
from sketches import key, overlap, saved

from hovw_core.errors import BadImageError, BlankImageError
from hovw_core.imaging.decode import decode, decode_pages
from hovw_core.imaging.display import display_picture
from hovw_core.imaging.ink import find_ink
from hovw_core.imaging.paper import paper_mask
from hovw_core.imaging.params import BinarizeParams
from hovw_core.limits import MAX_PAGES

KEY = key()
GREY, BLANK = Image.fromarray(KEY), Image.new("L", (300, 200), 255)

paged = pytest.mark.parametrize("kind", ["TIFF", "PDF"])


def document(kind, first, *rest, **options):
    rest = [page.copy() for page in rest]  # Pillow leaves its last settings on a saved image
    return saved(first.copy(), kind, save_all=True, append_images=rest, **options)


@paged
def test_every_page_is_read(kind):
    data = document(kind, BLANK, GREY, Image.fromarray(KEY.T))
    blank, second, third = decode_pages(data)
    assert (blank.page, second.page, third.page) == (1, 2, 3)
    assert overlap(find_ink(second, BinarizeParams()).mask, KEY) > 0.9
    assert overlap(find_ink(third, BinarizeParams()).mask, KEY.T) > 0.9
    with pytest.raises(BlankImageError):
        find_ink(blank, BinarizeParams())
    with pytest.raises(BlankImageError):
        paper_mask(blank.pixels, "auto")


@paged
def test_a_page_is_had_by_its_number(kind):
    data = document(kind, BLANK, GREY)
    assert decode(data).page == 1
    assert decode(data, 2).pixels.min() < 50
    assert display_picture(data, 100, page=2)[0].shape[:2] == (100, 100)
    with pytest.raises(BadImageError, match="no page 3: the file has 2"):
        decode(data, 3)


@pytest.mark.parametrize("kind", ["TIFF", "PDF", "PNG"])
def test_the_only_page_has_no_number(kind):
    assert [picture.page for picture in decode_pages(saved(GREY, kind))] == [None]


def test_frames_are_not_pages():
    assert [picture.page for picture in decode_pages(document("GIF", GREY, BLANK))] == [None]


@paged
def test_too_many_pages_are_refused(kind):
    with pytest.raises(BadImageError, match=f"more than {MAX_PAGES} pages.*split"):
        next(decode_pages(document(kind, *[BLANK] * (MAX_PAGES + 1))))


def test_a_thumbnail_in_a_tiff_is_no_page():
    stream = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(stream) as writer:
        for side, reduced in (40, 1), (400, 0), (200, 1):
            GREY.resize((side, side)).save(writer, "TIFF", tiffinfo={254: reduced})
            writer.newFrame()
    [picture] = decode_pages(stream.getvalue())
    assert (picture.page, picture.size) == (None, (400, 400))


def test_a_big_tiff_has_pages_too():
    pages = decode_pages(document("TIFF", BLANK, GREY, big_tiff=True))
    assert [picture.size for picture in pages] == [BLANK.size, GREY.size]


def test_a_tiff_cut_off_after_its_first_page_is_an_error():
    data = document("TIFF", GREY, GREY, compression="tiff_lzw")
    with pytest.raises(BadImageError, match="truncated"):
        list(decode_pages(data[: len(data) * 3 // 4]))
