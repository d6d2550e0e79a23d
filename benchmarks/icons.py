"""Drawings from the Iconify icon sets: `npm pack @iconify/json`, unpacked."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import orjson
import resvg_py
from PIL import Image

BRAND_CATEGORIES = {"Logos", "Programming", "Flags"}
BRAND_WORDS = re.compile(r"(^|-)(brands?|logos?|social)(-|$)")


class Icon(NamedTuple):
    collection: str
    name: str
    svg: str

    def render(self, side: int) -> Image.Image:
        """The drawing on white, in RGB, within a square of `side` pixels."""
        png = resvg_py.svg_to_bytes(
            svg_string=self.svg, width=side, height=side, background="#fff", skip_system_fonts=True
        )
        return Image.open(io.BytesIO(bytes(png))).convert("RGB")


def read_collection(package: Path, collection: str) -> Iterator[Icon]:
    """Every still drawing of one set, in name order."""
    data = orjson.loads((package / "json" / f"{collection}.json").read_bytes())
    for name, icon in sorted(data["icons"].items()):
        if "<animate" in icon["body"] or icon.get("hidden"):
            continue
        frame = {"left": 0, "top": 0, "width": 16, "height": 16} | data | icon
        view = " ".join(str(frame[side]) for side in ("left", "top", "width", "height"))
        svg = (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'viewBox="{view}">{icon["body"]}</svg>'
        )
        yield Icon(collection, name, svg)


def non_brand_collections(package: Path, colour: bool = False) -> list[str]:
    """The sets that are not collections of logos; one-colour ones unless `colour` is set."""
    about = orjson.loads((package / "collections.json").read_bytes())
    return sorted(
        name
        for name, facts in about.items()
        if facts.get("category") not in BRAND_CATEGORIES
        and not BRAND_WORDS.search(name)
        and (colour or not facts.get("palette"))
    )


def non_brand_icons(package: Path, collections: list[str]) -> Iterator[Icon]:
    """The drawings of `collections`, less those named as, or after, a brand."""
    brands = {icon.name for icon in read_collection(package, "simple-icons")}
    for collection in collections:
        for icon in read_collection(package, collection):
            words = icon.name.split("-")
            stems = {"".join(words[:count]) for count in range(1, len(words) + 1)}
            if not BRAND_WORDS.search(icon.name) and not stems & brands:
                yield icon
