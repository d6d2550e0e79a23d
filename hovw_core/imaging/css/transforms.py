"""CSS transforms, with their units, as the matrices that resvg reads."""

import math

import numpy as np
from numpy.typing import NDArray

from .tokens import Tokens, amount, function, keyword, tokens_of, undrawable, written

Matrix = NDArray[np.float64]  # (3, 3)

PROPERTIES = ("translate", "rotate", "scale", "transform")  # in the order in which they apply


def of_property(name: str, tokens: Tokens) -> str | None:
    """One of PROPERTIES in the syntax of the attribute; None if a browser would reject it."""
    if keyword(tokens[0]) == "none":
        return "scale(1)"
    if name != "transform":
        tokens = tokens_of(f"{name}({' '.join(token.serialize() for token in tokens)})")
    try:
        matrix = _product(tokens, unitless=False)
    except ValueError:
        return None
    return f"matrix({' '.join(f'{number:.9g}' for number in matrix[:2].T.flat)})"


def linear_part(attribute: str) -> Matrix:
    """(2, 2): how a transform attribute turns and scales."""
    try:
        return _product([each for each in tokens_of(attribute) if each != ","], True)[:2, :2]
    except ValueError:
        return np.eye(2)


def _product(tokens: Tokens, unitless: bool) -> Matrix:
    matrix = np.eye(3)
    for token in tokens:
        if not (name := function(token)):
            raise ValueError
        amounts = [found for found in map(amount, token.arguments) if found]
        if name.startswith("scale"):
            numbers = [value / 100 if unit == "%" else value for value, unit in amounts]
        elif any(value and unit not in ("", "px", "deg") for value, unit in amounts):
            raise undrawable(f"transform: {written([token])}")
        elif not (unitless or name.startswith("matrix")) and any(v and not u for v, u in amounts):
            raise ValueError
        else:
            numbers = [value for value, _ in amounts]
        a, b, c, d, e, f = _step(name, numbers)
        matrix = matrix @ [[a, c, e], [b, d, f], [0, 0, 1]]
    return matrix


def _step(name: str, numbers: list[float]) -> tuple[float, ...]:
    """The six numbers of matrix(). Depth is dropped, as there is no perspective."""
    x, y, *_ = *numbers, 0
    cos, sin = math.cos(math.radians(x)), math.sin(math.radians(x))
    tan_x, tan_y = math.tan(math.radians(x)), math.tan(math.radians(y))
    steps: dict[str, tuple[float, ...]] = {
        "matrix": tuple(numbers),
        **dict.fromkeys(("translate", "translate3d", "translatex"), (1, 0, 0, 1, x, y)),
        "translatey": (1, 0, 0, 1, 0, x),
        **dict.fromkeys(("translatez", "scalez"), (1, 0, 0, 1, 0, 0)),
        **dict.fromkeys(("scale", "scale3d"), (x, 0, 0, y if numbers[1:] else x, 0, 0)),
        "scalex": (x, 0, 0, 1, 0, 0),
        "scaley": (1, 0, 0, x, 0, 0),
        **dict.fromkeys(("rotate", "rotatez"), (cos, sin, -sin, cos, 0, 0)),
        "rotatex": (1, 0, 0, cos, 0, 0),
        "rotatey": (cos, 0, 0, 1, 0, 0),
        **dict.fromkeys(("skew", "skewx"), (1, tan_y, tan_x, 1, 0, 0)),
        "skewy": (1, tan_x, 0, 1, 0, 0),
    }
    if name not in steps:
        raise undrawable(f"transform: {name}()")
    return steps[name]
