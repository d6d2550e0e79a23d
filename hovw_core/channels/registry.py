"""The channels that there are."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..errors import HovwError
from ..presets import DEFAULT, Preset
from ..records.schema import Record
from .protocol import Channel, Setup
from .vectors import PREFIX, OwnVectors

if TYPE_CHECKING:
    from ..imaging.ink import Ink

AnyChannel = Channel[Any]


def _channel(module: str, name: str) -> type[AnyChannel]:
    channel: type[AnyChannel] = getattr(import_module(f".{module}", __package__), name)
    return channel


BUILT_IN = (
    _channel("shape.channel", "Shape"),
    _channel("wording.channel", "Wording"),
    _channel("paper", "Paper"),
    _channel("colour", "Colour"),
    _channel("deep.channel", "Deep"),
    _channel("deep.dinov2", "Dinov2"),
)


def channels_for(preset: Preset, settings: Mapping[str, Any]) -> dict[str, int]:
    """The name and present version of each built-in channel that such an index has."""
    return {kind.name: kind.version for kind in BUILT_IN if kind.belongs(preset, settings)}


def open_channel(preset: Preset, setup: Setup) -> AnyChannel:
    """Version 0 stands for a channel that some marks still lack."""
    kinds = (k for k in BUILT_IN if k.name == setup.name and k.belongs(preset, setup.settings))
    kind = next(kinds, OwnVectors if setup.name.startswith(PREFIX) else None)
    if kind is None or setup.version > kind.version:
        raise HovwError(f"the index's {setup.name} channel is of a newer release; upgrade hovw")
    return kind(setup._replace(version=setup.version or kind.version))


def deep_channel(network: str | bool) -> AnyChannel:
    """The channel that `--deep`, which is True, or `--deep-model` would give an index."""
    from .deep.sources import setting_for

    settings = setting_for(network)
    (name,) = channels_for(DEFAULT, settings).keys() - channels_for(DEFAULT, {})
    return open_channel(DEFAULT, Setup(name, 0, settings, None))


def observe(ink: "Ink") -> Record:
    return {name: value for kind in BUILT_IN for name, value in kind.observe(ink).items()}
