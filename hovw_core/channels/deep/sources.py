"""Where a network's files come from: its maker's page on the model hub, or a folder."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from ...errors import HovwError
from ...params import DEEP_NETWORK, DINOV2_SETTING, SIGLIP_SETTING
from ..protocol import Floats

log = logging.getLogger("hovw")

_LIBRARIES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")


class Release(NamedTuple):
    """One published set of weights. A whitening holds for these alone."""

    name: str
    revision: str
    size: str
    setting: str  # under which an index keeps where they came from
    telltale: str  # a small tensor
    digest: str  # of that


SIGLIP = Release(
    DEEP_NETWORK,
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "1.5 GB",
    SIGLIP_SETTING,
    "vision_model.head.probe",
    "dbe1484082d35333",
)
DINOV2 = Release(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "90 MB",
    DINOV2_SETTING,
    "embeddings.cls_token",
    "ed49ce51bbafb12d",
)
_BY_TYPE = {"siglip": SIGLIP, "dinov2": DINOV2}


class Weights:
    """A release's tensors, each read when it is asked for."""

    def __init__(self, release: Release, source: str) -> None:
        from safetensors import SafetensorError, safe_open

        path = fetch(source, "model.safetensors")
        self._source, self._errors = source, (SafetensorError, TypeError)
        with self._reading():
            self._file: Any = safe_open(path, "np")
        if hashlib.sha256(self[release.telltale].tobytes()).hexdigest()[:16] != release.digest:
            raise _unusable(source, f"it is not {release.name}")

    def __getitem__(self, name: str) -> Floats:
        with self._reading():
            tensor: Floats = self._file.get_tensor(name)
        return tensor

    def rows(self, name: str, numbers: list[int]) -> list[Floats]:
        table = self._file.get_slice(name)
        return [table[number : number + 1][0] for number in numbers]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except self._errors as error:
            reason = f"its model.safetensors cannot be read ({error})"
            raise _unusable(self._source, reason) from error


def require_extra() -> None:
    if not all(map(find_spec, _LIBRARIES)):
        raise HovwError('the deep channel needs the deep extra: pip install ".[deep]" in a clone')


def setting_for(source: str | bool) -> dict[str, str]:
    """What an index keeps of `--deep`, which is True, or of `--deep-model`."""
    source = DEEP_NETWORK if source is True else str(source)
    # A folder must still be found when the index is searched from somewhere else.
    source = str(Path(source).resolve()) if Path(source).is_dir() else source
    release = _release_at(source)
    Weights(release, source)  # wrong or missing ones are refused before anything is written
    return {release.setting: source}


def _release_at(source: str) -> Release:
    if known := _published(source):
        return known
    try:
        return _BY_TYPE[orjson.loads(fetch(source, "config.json").read_bytes())["model_type"]]
    except (ValueError, LookupError, TypeError):
        raise _unusable(source, f"it is neither {SIGLIP.name} nor {DINOV2.name}") from None


def fetch(source: str, file: str) -> Path:
    """The hub is asked only for a file that this machine lacks."""
    require_extra()
    if Path(source).is_dir():
        if not (path := Path(source, file)).is_file():
            raise _unusable(source, f"the folder has no {file}")
        return path
    if source.startswith((".", "/", "~")) or source.count("/") != 1:
        raise _unusable(source, "there is no such folder")
    from huggingface_hub import hf_hub_download, is_offline_mode, try_to_load_from_cache

    release = _published(source)
    revision = release.revision if release else None
    try:
        if isinstance(kept := try_to_load_from_cache(source, file, revision=revision), str):
            return Path(kept)
        if release and file.endswith(".safetensors") and not is_offline_mode():
            log.warning("fetching %s (%s) once; no mark leaves this machine", source, release.size)
        return Path(hf_hub_download(source, file, revision=revision))
    except Exception as error:  # its errors are those of whichever HTTP library it has
        raise _unusable(
            source, f"the model hub did not give it ({type(error).__name__})"
        ) from error


def _published(source: str) -> Release | None:
    return next((each for each in _BY_TYPE.values() if each.name == source), None)


def _unusable(source: str, reason: str) -> HovwError:
    return HovwError(
        f"cannot load the network {source}: {reason}; "
        f"give --deep-model a folder with a copy of {DEEP_NETWORK}, or let hovw download that"
    )
