import base64
import gzip

import pytest
from sketches import KEY_COUNTS, counts, ink_of, key, saved

from hovw_core.errors import BadImageError
from hovw_core.imaging import resvg
from hovw_core.imaging.decode import decode

RING = '<circle cx="40" cy="50" r="20" fill="none" stroke="currentColor" stroke-width="6"/>'
NAMESPACES = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
IMAGE = '<image width="100" height="100" href="{}"/>'

needs_fonts = pytest.mark.skipif(resvg._installed_font() is None, reason="no font is installed")


def svg(body=RING, size='viewBox="0 0 100 100"', namespaces=NAMESPACES):
    return f"<svg {namespaces} {size}>{body}</svg>".encode()


def inline(data, kind):
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


WAYS = {
    "plain": svg(),
    "gzip": gzip.compress(svg()),
    "millimetres": svg(size='width="30mm" height="30mm"'),
    "percentages": svg(size='width="100%" height="100%" viewBox="0 0 100 100"'),
    "no size": svg(size=""),
    "huge size": svg(size='width="9000000" height="9000000" viewBox="0 0 100 100"'),
    "wide": svg(size='viewBox="0 0 333 100"'),
    "no namespace": svg(namespaces=""),
    "white": svg(RING.replace("currentColor", "#fff")),
    "white on black": svg(
        f'<rect width="137" height="100"/><g color="#fff">{RING}</g>', 'viewBox="0 0 137 100"'
    ),
    "UTF-16": svg().decode().encode("utf-16"),
    "BOM and comment": b"\xef\xbb\xbf<!-- a <b> -->\n" + svg(),
    "Latin-1": b'\n<?xml version="1.0" encoding="ISO-8859-1"?><!-- \xe9 -->' + svg(),
    **{
        name: f'<?xml version="1.0" encoding="{name}"?><!-- \u5546 -->'.encode(name) + svg()
        for name in ("Shift_JIS", "EUC-JP", "GB2312", "Big5", "EUC-KR")
    },
    "UTF-8 that says UTF-16": b'<?xml version="1.0" encoding="utf-16"?>' + svg(),
    "entities": b'<!DOCTYPE svg [<!ENTITY ns "http://www.w3.org/2000/svg">]>'
    + svg(namespaces='xmlns="&ns;"'),
    "use": svg(f'<defs><g id="a">{RING}</g></defs><use xlink:href="#a"/>'),
    "style sheet": svg(
        '<style>g > circle {fill: none; stroke: red}</style><g><circle cx="50" cy="50" r="9"/></g>'
    ),
    "embedded SVG": svg(IMAGE.format(inline(svg(), "svg+xml"))),
}


@pytest.mark.parametrize("way", WAYS)
def test_svg_as_people_save_it(way):
    mask = ink_of(WAYS[way]).mask
    assert counts(mask) == (1, 1)
    assert abs(mask.shape[0] - mask.shape[1]) < 5


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_an_embedded_picture_is_drawn(kind):
    data = svg(IMAGE.format(inline(saved(key(), kind), "png")))
    assert counts(ink_of(data).mask) == KEY_COUNTS


@pytest.mark.parametrize(("kind", "lost"), [("JPEG", 2), ("PNG", 12)])
def test_an_embedded_picture_without_its_end_marker_is_drawn(kind, lost):
    data = svg(IMAGE.format(inline(saved(key(), kind)[:-lost], "png")))
    assert counts(ink_of(data).mask) == KEY_COUNTS


@pytest.mark.parametrize(
    "body",
    [
        IMAGE,
        IMAGE.replace("href", "xlink:href"),
        IMAGE.replace("{}", "file://{}"),
        IMAGE.replace("{}", " {} "),
        '<filter id="f"><feImage href="{}"/></filter><path d="M0 0H9V9" filter="url(#f)"/>',
        '<use href="{}#a"/>',
    ],
)
@pytest.mark.parametrize("embedded", [False, True])
def test_another_file_is_never_read(tmp_path, body, embedded):
    other = tmp_path / "private.png"
    other.write_bytes(saved(key()))
    data = svg(RING + body.format(other))
    if embedded:
        data = svg(IMAGE.format(inline(data, "svg+xml")))
    with pytest.raises(BadImageError, match="outside itself"):
        decode(data)


def test_a_dangling_reference_is_not_taken_for_a_file_name(tmp_path, monkeypatch):
    (tmp_path / "#a.png").write_bytes(saved(key()))
    monkeypatch.chdir(tmp_path)
    filtered = '<filter id="f"><feImage href="#a.png"/></filter><rect width="99" height="99" '
    assert counts(ink_of(svg(RING + filtered + 'filter="url(#f)"/>')).mask) == (1, 1)


def test_an_external_entity_is_never_read(tmp_path):
    (tmp_path / "ring.xml").write_text(RING)
    doctype = f'<!DOCTYPE svg [<!ENTITY x SYSTEM "{tmp_path}/ring.xml">]>'.encode()
    with pytest.raises(BadImageError, match="undefined entity"):
        decode(doctype + svg("&x;"))


DOUBLING = "".join(f'<g id="a{n + 1}">' + f'<use href="#a{n}"/>' * 2 + "</g>" for n in range(40))
BAD = {
    "truncated": svg()[:-20],
    "MiB": gzip.compress(svg(" " * 33 * 2**20), 1),
    "nests": svg("<g>" * 5000 + "</g>" * 5000),
    "refers to itself": svg('<g id="a"><use href="#a"/></g>'),
    "elements": svg(f'<g id="a0">{RING}</g>{DOUBLING}'),
    "inside the SVG": svg(RING + IMAGE.format("data:image/png;base64,AAAA")),
    "cannot be drawn": svg(size='width="0" height="0"'),
    "foreignObject": svg(RING + "<foreignObject><p>ACME</p></foreignObject>"),
    "flowRoot": svg(RING + "<flowRoot><flowPara>ACME</flowPara></flowRoot>"),
}


@pytest.mark.parametrize("cause", BAD)
def test_what_cannot_be_drawn_is_an_error(cause):
    with pytest.raises(BadImageError, match=cause):
        decode(BAD[cause])


@needs_fonts
@pytest.mark.parametrize("family", ["", "serif", "monospace", "'No Such Font'"])
def test_text_is_drawn_in_whatever_font_there_is(family):
    data = svg(f'<text x="5" y="60" font-size="40" font-family="{family}">O L</text>')
    assert counts(ink_of(data).mask) == (2, 1)
    assert "fonts" in decode(data).notes[0]


@needs_fonts
def test_a_character_in_no_font_is_an_error():
    with pytest.raises(BadImageError, match="no installed font can draw"):
        decode(svg(RING + '<text y="20">A\U0010fff0</text>'))


def test_text_without_fonts_is_an_error(monkeypatch):
    monkeypatch.setattr(resvg, "_installed_font", lambda: None)
    with pytest.raises(BadImageError, match="no font"):
        decode(svg(RING + '<text y="20">ACME</text>'))
