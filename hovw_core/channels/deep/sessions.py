"""Running a network with ONNX Runtime. Each is converted once on a machine, and kept."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from ...errors import HovwError
from ...runtime.atomic import atomic_write
from .sources import require_extra

_GPU = "CUDAExecutionProvider"
_CPU = "CPUExecutionProvider"
_ERRORS_ONLY = 3


@cache
def runtime() -> ModuleType:
    require_extra()
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # its builds report to their maker
    import onnxruntime

    onnxruntime.set_default_logger_severity(_ERRORS_ONLY)
    module: ModuleType = onnxruntime
    return module


@cache
def has_gpu() -> bool:
    """A build for GPUs lists them even on a machine that has none, so a session is tried."""
    if _GPU not in runtime().get_available_providers():
        return False
    from .graph import Graph

    runtime().preload_dlls()
    graph = Graph()
    trivial = graph.to_bytes({"tokens": 1}, [graph("Relu", "tokens")])
    return _GPU in runtime().InferenceSession(trivial, providers=[_GPU, _CPU]).get_providers()


def session(model: bytes | Path, on_gpu: bool = False) -> Any:
    """With one thread, as each core has a worker of its own."""
    options = runtime().SessionOptions()
    options.intra_op_num_threads = 1
    return runtime().InferenceSession(model, options, [_GPU, _CPU] if on_gpu else [_CPU])


def converted(name: str, convert: Callable[[], bytes]) -> bytes | Path:
    """The kept file of this name, or the graph itself where nothing can be kept."""
    from filelock import FileLock

    folder = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "hovw").expanduser()
    path = folder / f"{name}-{_recipe()}.onnx"
    if path.exists():
        return path
    made = None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f"{name}.lock"):
            if not path.exists():
                made = convert()
                with atomic_write(path) as stream:
                    stream.write(made)
    except OSError:
        return made or convert()
    return path


def opened(name: str, convert: Callable[[], bytes], on_gpu: bool = False) -> Any:
    model = converted(name, convert)
    try:
        return session(model, on_gpu)
    except Exception as error:  # ONNX Runtime's errors share no base
        if isinstance(model, bytes):
            raise
        raise HovwError(f"{model} cannot be loaded; delete it, and it is made again") from error


@cache
def _recipe() -> str:
    """Changes with whatever a conversion is made of, so that a stale one is never used."""
    files = ("graph.py", "conversion.py", "siglip.model")
    content = b"".join(Path(__file__).with_name(file).read_bytes() for file in files)
    return hashlib.sha256(content).hexdigest()[:12]
