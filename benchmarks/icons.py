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
# Headings under which a set files its logos, and brands of which any set with logos has one.
BRAND_HEADINGS = re.compile("brand|logo|social|compan", re.IGNORECASE)
FAMOUS = re.compile(
    "github|twitter|facebook|youtube|instagram|linkedin|spotify|bitcoin|android|google|firefox"
    "|^chrome|microsoft|wordpress|orcid"
)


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
    brands = brand_names(package)
    for collection in collections:
        for icon in read_collection(package, collection):
            if not BRAND_WORDS.search(icon.name) and not _is_named_after(icon, brands):
                yield icon


def logo_free_icons(package: Path, collection: str, brands: set[str]) -> list[Icon]:
    """Stricter, for distractors: a logo may be named for a product, or as its brand once was.

    What the set files under brands is left out, and all of it if a famous one is still left.
    """
    data = orjson.loads((package / "json" / f"{collection}.json").read_bytes())
    headings = data.get("categories", {}).items()
    filed = {
        name for heading, names in headings if BRAND_HEADINGS.search(heading) for name in names
    }
    icons = [
        icon
        for icon in read_collection(package, collection)
        if icon.name not in filed and not BRAND_WORDS.search(icon.name)
    ]
    if any(FAMOUS.search(icon.name) for icon in icons):
        return []
    return [icon for icon in icons if not _is_named_after(icon, brands)]


def brand_names(package: Path) -> set[str]:
    return {icon.name for icon in read_collection(package, "simple-icons")}


def _is_named_after(icon: Icon, brands: set[str]) -> bool:
    words = icon.name.split("-")
    return any("".join(words[:count]) in brands for count in range(1, len(words) + 1))
