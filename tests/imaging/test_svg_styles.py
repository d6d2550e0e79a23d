"""Each drawing is compared with what Chromium makes of it."""

import base64
import io
import shutil

import numpy as np
import pytest
from PIL import Image

from hovw_core.errors import BadImageError
from hovw_core.imaging.decode import decode
from hovw_core.imaging.picture import shrink

SIDE = 256


def svg(body, root=""):
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100" {root}>{body}</svg>'


def box(attributes="", inside=""):
    return f'<rect class="a" x="20" y="30" width="50" height="40" {attributes}>{inside}</rect>'


def styled(sheet, body=None):
    return f"<style>{sheet}</style>{body or box()}"


COLOURS = [
    *("#1a78", "#123a7a80", "RebeccaPurple", "CanvasText", "LinkText", "#12345", "null", ""),
    *("rgb(18 58 122 / 50%)", "RGBA(18,58,122,.5)", "rgb(7% 58 none)", "rgb(300 -5 1e2)"),
    *("hsl(220deg 70% 30% / .8)", "hsl(.6turn, 70%, 30%)", "hsl(220 70 30)", "hwb(220 10% 40%)"),
    *("lab(30% 20 -50)", "lch(40 60 2rad)", "oklab(.4 25% -.1)", "OKLCH(36% .12 260 / 70%)"),
    *("oklch(.6 .4 140)", "color(display-p3 0 .6 .2)", "color(srgb-linear .1 .2 .5)"),
    *("color(rec2020 0 0 1)", "color(a98-rgb .2 .3 .6)", "color(prophoto-rgb .2 .3 .6)"),
    *("color(xyz .1 .1 .3)", "color(xyz-d50 .1 .1 .3 / .5)", "color(srgb 10% .2 .9)"),
    *("color-mix(in srgb, red 30%, blue)", "color-mix(in oklch longer hue, red, 20% #00f)"),
    *("color-mix(in lab, red 20%, navy 40%)", "color-mix(in srgb, currentColor, transparent)"),
    *("rgb(from teal b r g / 50%)", "hsl(from red calc(h + 120) s calc(l / 2))"),
    *("oklch(from #123a7a calc(l + .2) c h)", "color(from teal display-p3 r calc(g * .5) b)"),
    *("rgb(calc(2 * (30 + 10)) min(50, 90) clamp(0, 300, 200))", "contrast-color(yellow)"),
    *("light-dark(oklch(.5 .1 30), white)", "var(--none, var(--neither, teal))", "var(--none)"),
    *("currentColor", "url(#none) oklch(.5 .1 30)", "initial", "unset", "inherit"),
]
STOPS = '<linearGradient id="g"><stop offset=".5" {}/><stop offset=".5" {}/></linearGradient>'
ICON = '<symbol id="s"><g id="p"><path d="M5 5h30v30z" style="fill:var(--c,red)"/></g></symbol>'
DRAWINGS = {
    **{
        f"fill={colour}": f'<g fill="olive" color="maroon">{box(f"fill={colour!r}")}</g>'
        for colour in COLOURS
    },
    "fallback": box('fill="red" style="fill:teal;fill:device-cmyk(0 0 0 1);fill:nonsense"'),
    "too late to fall back": box('style="--c:3px;fill:teal;fill:var(--c)"'),
    "variables": styled(":root{--a:teal;--b:var(--a)} .a{fill:var(--b)}"),
    "variables in parts": styled("svg{--c:18 58 122;--o:.5} .a{fill:rgb(var(--c)/var(--o))}"),
    "variables by case": styled("*{--a:red;--A:teal} .a{fill:var(--A)}"),
    "a cycle": styled(".a{--a:var(--b);--b:var(--a);fill:var(--a,teal)}"),
    "an empty switch": styled(".a{--on: ;--c:var(--on) teal;fill:var(--c,red)}"),
    "a registered variable": styled(
        "@property --c{syntax:'*';inherits:false;initial-value:teal}svg{--c:red}.a{fill:var(--c)}"
    ),
    "variable numbers": '<g style="--w:3px;--o:50%">'
    + box('stroke="red" stroke-width="calc(var(--w) * 2)" fill-opacity="var(--o)"')
    + "</g>",
    "variables through use": ICON + '<use href="#s" style="--c:teal"/><use href="#s" x="50"/>'
    '<g id="u"><use href="#p" y="50"/></g><use href="#u" x="50" style="--c:navy"/>',
    "stops": STOPS.format('stop-color="oklch(.5 .1 30)"', 'style="stop-color:var(--c,teal)"')
    + box("""style='fill:url("#g")'"""),
    "current stops": '<g color="lab(30 20 -50)">'
    + STOPS.format('stop-color="currentColor"', 'stop-color="red"')
    + "</g>"
    + box('fill="url(#g)"'),
    "currentColor is inherited": '<g fill="currentColor">' + box('color="teal"') + "</g>",
    "flood": '<filter id="f" color-interpolation-filters="sRGB">'
    '<feFlood flood-color="hwb(20 0% 9%)"/></filter>' + box('filter="url(#f)"'),
    "shadow": box('style="filter:drop-shadow(9px 9px 0 oklch(0 0 0 / 50%))"'),
    "dark scheme": styled("svg{color-scheme:dark;background:#fff} .a{fill:light-dark(red,teal)}"),
    "both schemes": styled("svg{color-scheme:light dark} .a{fill:light-dark(teal,red)}"),
    **{
        rule: styled(f".a{{fill:red}} {rule}{{.a{{fill:teal}}}} .b{{fill:blue}}")
        for rule in (
            *("@media (prefers-color-scheme:light)", "@media (prefers-color-scheme: dark)"),
            *("@media print", "@media only screen and (min-width:20em)", "@media not print"),
            *("@media print, (100px &lt;= width &lt; 2000px)", "@media (max-width:99px)"),
            *("@media (color-gamut:p3)", "@media not all and (monochrome)"),
            *("@media (forced-colors:active) or (min-aspect-ratio:1/2)", "@layer base"),
            *("@supports (color:oklch(0 0 0))", "@supports not (fill:color(display-p3 1 1 1))"),
            *("@supports (color:nonsense) or (-moz-appearance:none)", "@supports (--a:0)"),
        )
    },
    "a sheet for print": '<style media="print">.a{fill:red}</style>' + box('fill="teal"'),
    "important": styled(".a{fill:teal!important} #b{fill:red}", box('id="b" style="fill:red"')),
    "layers": styled("@layer x,y; @layer y{rect{fill:teal}} @layer x{.a{fill:red}}"),
    "important layers": styled("@layer x{rect{fill:teal!important}} .a{fill:red!important}"),
    "nesting": styled("svg{fill:red; >.a{stroke:navy; &amp;:last-child{@media all{fill:teal}}}}"),
    "selectors": styled(":root,:host{--c:teal} :is(rect,g):not(.b):nth-of-type(1){fill:var(--c)}"),
    "states": styled(".a{fill:teal} .a:hover,.a::before{fill:red} .a,.1{fill:red}"),
    "after a font": styled("@font-face{font-family:x} /* } */ .a{-x-y:'a;b';FILL:Teal}"),
    "geometry": styled(
        ".a{x:5px;width:80px;rx:15px} path{d:path('M0 0H30V20Z')}", box() + "<path/>"
    ),
    "transforms": box('style="transform:translateX(9px) rotate(.05turn) scale(80%)"'),
    "origin": box('style="transform:rotate(30deg) skewY(9deg);transform-origin:center"'),
    "separate transforms": box('transform="translate(9)" style="rotate:9deg;scale:.5 1"'),
    "no transform": box('transform="scale(.5)" style="transform:none"'),
    "a stroke that does not scale": '<path transform="scale(20)" d="M1 1H4V4Z" fill="none" '
    'stroke="red" stroke-width="30" vector-effect="non-scaling-stroke"/>',
    "hidden": styled(".a{display:NONE}", box() + '<circle r="30"/>'),
    "background": styled("svg{background:oklch(.8 .1 90)}"),
    "fades in": styled(".a{opacity:0;animation:in 1ms forwards} @keyframes in{to{opacity:1}}"),
    "grows in": box(
        'opacity="0"',
        '<set attributeName="opacity" to="1"/><set attributeName="fill" to="red" begin="click"/>'
        '<animate attributeName="width" values="0;70" dur="1ms" fill="freeze"/>',
    ),
}


@pytest.fixture(autouse=True)
def small_drawings(monkeypatch):
    monkeypatch.setattr("hovw_core.imaging.svg.DRAWING_SIDE", SIDE)


@pytest.fixture(scope="module")
def tab():
    if (chromium := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield browser.new_page(viewport={"width": 1024, "height": 1024}, device_scale_factor=0.25)
        browser.close()


@pytest.mark.parametrize("name", DRAWINGS)
def test_it_is_drawn_as_a_browser_draws_it(tab, name):
    data = svg(DRAWINGS[name]).encode()
    tab.goto(f"data:image/svg+xml;base64,{base64.b64encode(data).decode()}")
    tab.evaluate("document.documentElement.setCurrentTime(9)")
    shown = np.asarray(Image.open(io.BytesIO(tab.screenshot(animations="disabled"))).convert("RGB"))
    apart = np.abs(shrink(decode(data).pixels, 128).astype(int) - shrink(shown, 128)).max(axis=2)
    assert (apart > 8).mean() < 0.02


@pytest.mark.parametrize("ink", ["icc-color(Coated, 1, .8, 0, .2)", "device-cmyk(1, .8, 0, .2)"])
def test_the_screen_colour_before_a_print_colour_is_drawn(ink):
    pixels = decode(svg(box(f'fill="#123a7a {ink}"')).encode()).pixels
    assert pixels[SIDE // 2, SIDE // 2].tolist() == [0x12, 0x3A, 0x7A]


DOUBLING = "".join(f"--v{n + 1}:var(--v{n}) var(--v{n});" for n in range(40))
REFUSED = {
    "device-cmyk": box('fill="device-cmyk(0 0 0 1)"'),
    "linear-gradient": box('style="fill:linear-gradient(red,blue)"'),
    "sin": box('fill="rgb(sin(1) 0 0)"'),
    "clip-path: circle": box('style="clip-path:circle(40%)"'),
    "transform-box": box('style="transform-box:fill-box;rotate:9deg"'),
    "translate": box('style="transform:translate(50%)"'),
    "calc": box('style="stroke-width:calc(1% + 1px)"'),
    "2vw": box('style="stroke-width:2vw"'),
    "background": styled("svg{background:linear-gradient(red,blue)}"),
    "@scope": styled("@scope(svg){.a{fill:red}}"),
    "brand.css": styled("@import 'brand.css';"),
    "paints.svg": box('fill="url(paints.svg#g)"'),
    "HTML": box() + '<foreignObject><div style="background:red"/></foreignObject>',
    "a variable of over": styled(f".a{{--v0:red;{DOUBLING}}}"),
    "nested too deep": box(f'style="fill:{"calc(" * 3000}"'),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_drawn_is_refused_by_name(cause):
    with pytest.raises(BadImageError, match=cause):
        decode(svg(REFUSED[cause]).encode())


def test_a_linked_style_sheet_is_refused():
    with pytest.raises(BadImageError, match="outside itself"):
        decode(b'<?xml-stylesheet href="brand.css"?>' + svg(box()).encode())
