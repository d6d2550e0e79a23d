"""What a watch remembers between runs: one JSON file, replaced atomically."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import orjson

from ..errors import HovwError
from ..runtime.atomic import write_bytes
from ..runtime.locks import locked

FORMAT = 1


@dataclass(frozen=True)
class Progress:
    """How far one mark of the portfolio has been watched."""

    picture: str = ""  # the digest of the query
    scope: str = ""  # the index's identity and the thresholds, for which `last_key` holds
    last_key: int = 0
    last_id: str | None = None  # of the mark with that key
    reported: dict[str, str] = field(default_factory=dict)  # the digest of each id's mark
    held: list[str] = field(default_factory=list)  # close marks that were left out, so far
    published: dict[str, str] = field(default_factory=dict)  # as last seen, of the reported marks

    def __post_init__(self) -> None:
        kinds = {"last_key": int, "reported": dict, "held": list, "published": dict}
        if not all(isinstance(getattr(self, name), kind) for name, kind in kinds.items()):
            raise TypeError("a field has the wrong type")


@dataclass
class WatchState:
    path: Path
    queries: dict[str, Progress] = field(default_factory=dict)
    dismissed: set[tuple[str, str]] = field(default_factory=set)  # the query and the mark's id

    def dismiss(self, query: str, mark_id: str) -> None:
        if query not in self.queries:
            example = next(iter(self.queries), None)
            hint = f'they are named like "{example}"' if example else "it has not run yet"
            raise HovwError(f'{self.path}: the watch has no query "{query}"; {hint}')
        self.dismissed.add((query, mark_id))

    def restore(self, query: str, mark_id: str) -> None:
        if (query, mark_id) not in self.dismissed:
            raise HovwError(f'{self.path}: "{mark_id}" was not dismissed for "{query}"')
        self.dismissed.remove((query, mark_id))

    def save(self) -> None:
        content = {
            "hovw_watch": FORMAT,
            "queries": {query: asdict(progress) for query, progress in self.queries.items()},
            "dismissed": sorted(self.dismissed),
        }
        write_bytes(self.path, orjson.dumps(content, option=orjson.OPT_INDENT_2) + b"\n")


@contextmanager
def open_state(path: Path) -> Iterator[WatchState]:
    """The state, locked against other runs. A missing file is a new watch."""
    target = path.resolve()
    if target.is_dir() or not target.parent.is_dir():
        raise HovwError(f"{path}: the state must be a file in an existing folder")
    with ExitStack() as held:
        try:
            held.enter_context(locked(target.with_name(f".{target.name}.lock"), wait=0))
        except TimeoutError:
            raise HovwError(f"{path}: another hovw-watch is using it") from None
        yield _read(path) if path.exists() and path.stat().st_size else WatchState(path)


def _read(path: Path) -> WatchState:
    try:
        content = orjson.loads(path.read_bytes())
        if content["hovw_watch"] > FORMAT:
            raise HovwError(f"{path}: was written by a newer release; upgrade hovw")
        return WatchState(
            path,
            {query: Progress(**fields) for query, fields in content["queries"].items()},
            {(query, mark_id) for query, mark_id in content["dismissed"]},
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        raise HovwError(
            f"{path}: is not the state of a watch, or is damaged; name a new file to start afresh"
        ) from None
