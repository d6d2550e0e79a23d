"""Which declarations apply to each element, from attributes, style sheets and style attributes."""

import math
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

from .conditions import is_supported, media_holds
from .tokens import Token, Tokens, has_variable, keyword, split, tokens_of, undrawable, written
from .values import COLOURS, DRAWN, INITIAL, address, outside

Declaration = tuple[str, str, bool]  # property, value, and whether it is !important
Declared = dict[str, list[str]]  # each property's values, the winner last
_Layer = tuple[float, ...]  # of nested @layer rules: the later, the stronger

_MAX_SELECTOR = 2**17
_LONGHANDS = {
    "marker": ("marker-start", "marker-mid", "marker-end"),
    "background": ("background-color",),
    "mask-image": ("mask",),
    "-webkit-mask": ("mask",),
    "-webkit-mask-image": ("mask",),
    "-webkit-clip-path": ("clip-path",),
    "-webkit-transform": ("transform",),
    "all": tuple(INITIAL),
}
_CHECKED_ATTRIBUTES = (*COLOURS, "clip-path", "mask", "filter", "vector-effect")


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


class Cascade:
    def __init__(self, root: Element) -> None:
        self.initial: dict[str, str] = {}  # of the variables that @property registers
        self.uninherited: set[str] = set()
        self._matcher = cssselect2.Matcher()
        self._layers: dict[tuple[_Layer, str], int] = {}
        self._namespaces: dict[str | None, str] = {}
        self._keyframes: dict[str, dict[str, list[Declaration]]] = {}
        for sheet in root.iter():
            if (
                local_name(sheet) == "style"
                and sheet.get("type", "").lower() in ("", "text/css")
                and media_holds(tokens_of(sheet.get("media", "")))
            ):
                self._add_rules(tinycss2.parse_stylesheet("".join(sheet.itertext())), (), "")
        wrapped = cssselect2.ElementWrapper.from_xml_root(root).iter_subtree()
        self.declared = {each.etree_element: self._declared(each) for each in wrapped}

    def _add_rules(self, rules: Tokens, layer: _Layer, parent: str) -> None:
        """`parent` is the selector of the rule that these are nested in."""
        if parent and (declarations := _declarations(rules)):
            for selector in self._compile(parent):
                self._matcher.add_selector(selector, ((*layer, math.inf), declarations))
        for rule in rules:
            if rule.type == "qualified-rule":
                self._add_rules(_contents(rule), layer, _nested(rule.prelude, parent))
            elif rule.type == "at-rule":
                self._add_at_rule(rule, layer, parent)

    def _add_at_rule(self, rule: Token, layer: _Layer, parent: str) -> None:
        kind, prelude = rule.lower_at_keyword, written(rule.prelude)
        tokens = tokens_of(prelude)
        if kind == "layer":
            for name in (prelude or f"unnamed {len(self._layers)}").split(","):
                inner = layer
                for part in name.strip().split("."):
                    inner = (*inner, self._layers.setdefault((inner, part), len(self._layers)))
                self._add_rules(_contents(rule), inner, parent)
        elif (kind == "media" and media_holds(tokens)) or (
            kind == "supports" and is_supported(tokens)
        ):
            self._add_rules(_contents(rule), layer, parent)
        elif kind.endswith("keyframes"):
            frames = self._keyframes[prelude] = {}
            for frame in (each for each in _contents(rule) if each.type == "qualified-rule"):
                for moment in written(frame.prelude).lower().split(","):
                    moment = {"0%": "from", "100%": "to"}.get(moment.strip(), moment.strip())
                    frames.setdefault(moment, []).extend(_declarations(_contents(frame)))
        elif kind == "property":
            settings = {name: value for name, value, _ in _declarations(_contents(rule))}
            if "initial-value" in settings:
                self.initial[prelude] = settings["initial-value"]
            if settings.get("inherits") == "false":
                self.uninherited.add(prelude)
        elif kind == "namespace" and tokens:
            prefix = tokens[0].serialize() if tokens[1:] else None
            self._namespaces[prefix] = address(tokens[-1]) or tokens[-1].serialize().strip('"')
        elif kind == "import" and tokens and "font" not in prelude.lower():
            raise outside(address(tokens[0]) or prelude.strip('"'))
        elif kind == "scope":
            raise undrawable("@scope")

    def _compile(self, selectors: str) -> list[Token]:
        try:
            return list(cssselect2.compile_selector_list(selectors, self._namespaces))
        except cssselect2.SelectorError as error:
            if "Unknown pseudo" in str(error) and ":-" not in selectors:
                raise undrawable(f"the selector {selectors}") from error
            return []  # a browser drops a malformed rule
        except (SyntaxError, MemoryError) as error:
            raise undrawable(f"the selector {selectors}") from error

    def _declared(self, wrapped: Token) -> Declared:
        element = wrapped.etree_element
        rules = [rule for _, _, pseudo, rule in self._matcher.match(wrapped) if not pseudo]
        inline = _inline(element.get("style", ""))
        plain = [each for _, rule in sorted(rules, key=lambda rule: rule[0]) for each in rule]
        # Among important declarations, the earlier layer wins.
        rules.sort(key=lambda rule: rule[0], reverse=True)
        important = [each for _, rule in rules for each in rule]
        declarations = [*_attributes(element), *(each for each in plain + inline if not each[2])]
        important = [each for each in important + inline if each[2]]
        if self._keyframes:
            declarations += self._last_frames(declarations + important)
        declared: Declared = {}
        for name, value, _ in declarations + important:
            for longhand in _LONGHANDS.get(name, (name,)):
                if longhand in DRAWN or longhand.startswith("--"):
                    declared[longhand] = [*declared.pop(longhand, ()), value]
        return declared

    def _last_frames(self, declarations: list[Declaration]) -> list[Declaration]:
        """Where the animations come to rest: a logo that fades or draws in starts unseen."""
        settings = {
            name: split(tokens_of(value))
            for name, value, _ in declarations
            if name.startswith(("animation", "-webkit-animation"))
        }
        final: list[Declaration] = []
        for n in range(max(map(len, settings.values()), default=0)):
            tokens = [token for lists in settings.values() for token in lists[n % len(lists)]]
            words = set(map(keyword, tokens))
            if words & {"forwards", "both"} and "infinite" not in words:
                for token in tokens:
                    frames = self._keyframes.get(token.serialize(), {})
                    final += frames.get("from" if "reverse" in words else "to", ())
        return final


def _contents(rule: Token) -> Tokens:
    return list(tinycss2.parse_blocks_contents(rule.content or ()))


def _declarations(items: Tokens) -> list[Declaration]:
    return [
        (
            each.name if each.name[:2] == "--" else each.lower_name,
            written(each.value),
            each.important,
        )
        for each in items
        if each.type == "declaration"
    ]


@lru_cache(maxsize=1024)
def _inline(style: str) -> list[Declaration]:
    return _declarations(tinycss2.parse_blocks_contents(style))


def _attributes(element: Element) -> Iterator[Declaration]:
    """Those that resvg might misread. The rest stay as they are, unless a style overrides them."""
    for name, value in element.items():
        if name in _CHECKED_ATTRIBUTES or (
            name in DRAWN
            and name not in ("d", "transform", "scale", "rotate")
            and (has_variable(value) or "calc(" in value or value in ("initial", "unset"))
        ):
            yield name, value.strip(), False


def _nested(prelude: Tokens, parent: str) -> str:
    if not parent:
        return written(prelude)
    text = written(prelude)
    if len(parent) * (text.count("&") + text.count(",") + 1) > _MAX_SELECTOR:
        raise undrawable("rules that are nested too deep")
    selectors = [""]
    for token in prelude:
        if token == ",":
            selectors.append("")
        else:
            selectors[-1] += token.serialize()
    whole = ",".join(each if "&" in each else f"& {each}" for each in selectors)
    return whole.replace("&", f":is({parent})")
