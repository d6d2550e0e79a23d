"""SVG's own animations, moved on to where they come to rest."""

import re
from xml.etree.ElementTree import Element

from .cascade import local_name
from .values import DRAWN, GEOMETRY

_BY_ITSELF = re.compile(r"\s*([-+]?[\d.]|\S+\.(begin|end))")  # not on a click or the like


def finish_animations(root: Element) -> None:
    """A logo that fades or draws in would otherwise be drawn as it starts: unseen."""
    by_id = {f"#{element.get('id')}": element for element in root.iter()}
    for parent in root.iter():
        for step in filter(_lasts, parent):
            link = next((link for key, link in step.items() if key.endswith("href")), "")
            target, name = by_id.get(link, parent), step.get("attributeName", "")
            value = step.get("values", step.get("to", "")).strip("; \n").rpartition(";")[2]
            if not value or name not in DRAWN | {"points", "x1", "x2", "y1", "y2", "offset"}:
                continue
            if name == "transform":
                before = target.get(name, "") if step.get("additive") == "sum" else ""
                target.set(name, f"{before} {step.get('type', 'translate')}({value})")
            elif name in DRAWN and not any(name in names for names in GEOMETRY.values()):
                target.set("style", f"{target.get('style', '')};{name}:{value}")
            else:
                target.set(name, value)


def _lasts(step: Element) -> bool:
    kind = local_name(step)
    return (
        kind in ("animate", "animateTransform", "set")
        and (step.get("fill") == "freeze" or (kind == "set" and "dur" not in step.attrib))
        and "indefinite" not in (step.get("repeatCount"), step.get("repeatDur"))
        and _BY_ITSELF.match(step.get("begin", "0")) is not None
    )
