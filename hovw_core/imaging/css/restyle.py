"""A copy of an SVG in which every style is a plain attribute of its element."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from . import transforms
from .cascade import Cascade, Declared, local_name
from .colours import FUNCTIONS, Palette
from .conditions import WINDOW_SIDE
from .tokens import amount, function, has_variable, substituted, tokens_of, undrawable
from .values import COLOURS, GEOMETRY, INITIAL, PAINTS, computed

_ANY_GEOMETRY = {name for names in GEOMETRY.values() for name in names}
_ONLY_IN_STYLE = ("font", "mix-blend-mode", "isolation", "image-rendering")  # for resvg
_UNSET = ("unset", "revert", "revert-layer")
_CASES = {"uppercase": str.upper, "lowercase": str.lower, "capitalize": str.title}


class _Inherited(NamedTuple):
    """What an element hands down that resvg would not."""

    variables: frozenset[tuple[str, str]] = frozenset()
    palette: Palette = Palette()
    paints: frozenset[tuple[str, str]] = frozenset()  # those that follow `color`
    case: str = "none"
    stroke_width: str = "1"
    scale: float = 1  # these two are followed only where a stroke does not scale


def restyled(root: Element) -> Element:
    try:
        return _Restyler(root).run()
    except RecursionError:
        raise undrawable("styles that are nested too deep") from None


class _Restyler:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._cascade = Cascade(root)
        self._follows_scale = any(
            "non-scaling-stroke" in declared.get("vector-effect", ())
            for declared in self._cascade.declared.values()
        )
        self._drawn_with: dict[tuple[str, _Inherited], str] = {}  # the id of each such copy
        self._uses: list[tuple[Element, _Inherited]] = []

    def run(self) -> Element:
        """What <use> shows inherits from the <use>, so it is copied for each that differs."""
        root = self._copy(self._root, _Inherited(frozenset(self._cascade.initial.items())), True)
        by_id = {each.get("id"): each for each in reversed(list(self._root.iter()))}
        copies = Element(root.tag.removesuffix("svg") + "defs")
        while self._uses:
            use, inherited = self._uses.pop()
            for key, link in use.items():
                if key.endswith("href") and (target := link[1:]) in by_id:
                    if (target, inherited) not in self._drawn_with:
                        copy = self._copy(by_id[target], inherited, False)
                        copy.set("id", name := f"hovw-copy-{len(copies)}")
                        copies.append(copy)
                        self._drawn_with[target, inherited] = name
                    use.set(key, f"#{self._drawn_with[target, inherited]}")
        root.append(copies)
        return root

    def _copy(self, element: Element, inherited: _Inherited, original: bool) -> Element:
        copy = Element(element.tag, element.attrib)
        copy.attrib.pop("style", None)
        if not original:
            copy.attrib.pop("id", None)
        elif name := element.get("id"):
            self._drawn_with.setdefault((name, inherited), name)
        inherited = self._style(element, copy, inherited)
        if local_name(element) == "use":
            self._uses.append((copy, inherited))
        case = _CASES.get(inherited.case, str)
        copy.text = case(element.text or "")
        for child in element:
            if local_name(child) != "style":
                copy.append(self._copy(child, inherited, original))
                copy[-1].tail = case(child.tail or "")
        return copy

    def _style(self, element: Element, copy: Element, parent: _Inherited) -> _Inherited:
        declared, kind = self._cascade.declared[element], local_name(element)
        variables = self._variables(declared, parent.variables)
        palette, paints, values = parent.palette, dict(parent.paints), {}
        for name in sorted(declared, key=lambda name: (name != "color-scheme", name != "color")):
            if (
                name.startswith("--")
                or (name.startswith("background") and element is not self._root)
                or (name in _ANY_GEOMETRY and name not in (*GEOMETRY.get(kind, ()), *copy.attrib))
                or (name in _ANY_GEOMETRY and kind == "svg")
            ):
                continue
            text, value = _winner(name, declared[name], variables, palette)
            if text or name in COLOURS:
                copy.attrib.pop(name, None)
            if value is None:
                continue
            values[name] = value
            if name == "color-scheme" and value != "inherit":
                palette = palette._replace(dark="dark" in value and "light" not in value)
            elif name == "color" and value != "inherit":
                palette = palette._replace(current=value)
            elif name in PAINTS and value != "inherit":
                paints[name] = text
        paints = {name: text for name, text in paints.items() if "currentcolor" in text.lower()}
        values |= {name: computed(name, text, palette) or "none" for name, text in paints.items()}
        _write(copy, values)
        case = values.get("text-transform", parent.case)
        own = _Inherited(variables, palette, frozenset(paints.items()), case)
        return _unscale_stroke(copy, parent, own) if self._follows_scale else own

    def _variables(
        self, declared: Declared, inherited: frozenset[tuple[str, str]]
    ) -> frozenset[tuple[str, str]]:
        own = dict.fromkeys(self._cascade.uninherited, "initial")
        own |= {name: values[-1] for name, values in declared.items() if name.startswith("--")}
        own = {name: text for name, text in own.items() if text not in ("inherit", *_UNSET)}
        if not own:
            return inherited
        known: dict[str, str | None] = dict(inherited)

        def variable(name: str) -> str | None:
            if name in own:
                text, known[name] = own.pop(name), None  # so that a cycle has no value
                value = None if text == "initial" else substituted(text, variable)
                known[name] = self._cascade.initial.get(name) if value is None else value
            return known.get(name)

        while own:
            variable(next(iter(own)))
        return frozenset((name, value) for name, value in known.items() if value is not None)


def _winner(
    name: str, texts: list[str], variables: frozenset[tuple[str, str]], palette: Palette
) -> tuple[str, str | None]:
    """The last valid declaration and its value. A value of None leaves the property unset."""
    text = ""
    for declared in reversed(texts):
        late = has_variable(declared)  # too late to fall back on an earlier one
        text = (substituted(declared, dict(variables).get) or "unset") if late else declared
        word = text.lower()
        if word in ("inherit", "initial", *_UNSET):
            return text, {"inherit": word, "initial": INITIAL.get(name)}.get(word)
        if (value := computed(name, text, palette)) is not None:
            return text, value
        if late:
            break
    else:
        late = False
    if name in COLOURS and any(function(each) not in ("", *FUNCTIONS) for each in tokens_of(text)):
        raise undrawable(f"{name}: {text}")
    return text if late else "", None


def _write(element: Element, values: dict[str, str]) -> None:
    if values.keys() & transforms.PROPERTIES:
        values.setdefault("transform", element.get("transform", ""))
        steps = [values.pop(name, "") for name in transforms.PROPERTIES]
        gradient = local_name(element).endswith("Gradient")
        element.set("gradientTransform" if gradient else "transform", " ".join(steps).strip())
    if values.get("transform-box", "view-box") != "view-box":
        turn = transforms.linear_part(element.get("transform", ""))
        if not np.allclose(turn, np.eye(2)):
            raise undrawable(f"transform-box: {values['transform-box']}")
    style = {name: value for name, value in values.items() if name.startswith(_ONLY_IN_STYLE)}
    element.attrib |= {name: value for name, value in values.items() if name not in style}
    if style:
        element.set("style", ";".join(f"{name}:{value}" for name, value in style.items()))


def _unscale_stroke(element: Element, parent: _Inherited, own: _Inherited) -> _Inherited:
    """resvg ignores vector-effect, and would thicken such a line with the drawing's scale."""
    turn = transforms.linear_part(element.get("transform", ""))
    scale = parent.scale * abs(float(np.linalg.det(turn))) ** 0.5 * _zoom(element.attrib)
    width = element.get("stroke-width", parent.stroke_width)
    shape = local_name(element) not in ("g", "svg", "use")
    if shape and scale and element.get("vector-effect") == "non-scaling-stroke":
        element.set("stroke-width", f"{(_pixels(width) or 0) / scale:.9g}")
    return own._replace(stroke_width=width, scale=scale)


def _zoom(attributes: Mapping[str, str]) -> float:
    """From a viewBox to the size that it is shown at."""
    box = [_pixels(number) for number in re.split(r"[\s,]+", attributes.get("viewBox", "").strip())]
    sides = (_pixels(attributes.get(name, "")) or WINDOW_SIDE for name in ("width", "height"))
    return min((side / long for side, long in zip(sides, box[2:], strict=False) if long), default=1)


def _pixels(length: str) -> float | None:
    found = next(map(amount, tokens_of(length)), None)
    return found.value if found and found.unit in ("", "px") else None
