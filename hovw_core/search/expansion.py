"""placeholder"""

from typing import NamedTuple, Any

NEIGHBOURS = 20
REACH = 60


class Neighbours(NamedTuple):
    keys: Any
    distances: Any


def diffuse(near, direct, f, allowed):
    return direct
