"""Which files of a folder or an archive are images, and a count of those that are not."""

from collections import Counter
from pathlib import PurePosixPath

from .formats import IMAGE_SUFFIXES, sniff, unsupported_format

_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


class PassedOver:
    """How many files were left out, by kind."""

    def __init__(self) -> None:
        self.kinds: Counter[str] = Counter()

    def add_file(self, name: str) -> None:
        self.kinds[PurePosixPath(name).suffix.lower()[:12] or "without a suffix"] += 1

    def add(self, kind: str) -> None:
        self.kinds[kind] += 1

    @property
    def count(self) -> int:
        return self.kinds.total()

    def summary(self) -> str:
        """Such as "passed over 3 files that are not images (2 .txt, 1 .csv)"."""
        ranked = sorted(self.kinds.items(), key=lambda kind: (-kind[1], kind[0]))
        kinds = ", ".join(f"{count} {kind}" for kind, count in ranked[:8])
        files = "file that is not an image" if self.count == 1 else "files that are not images"
        return f"passed over {self.count} {files} ({kinds}{', ...' if ranked[8:] else ''})"


def is_system_folder(name: str) -> bool:
    """Hidden folders and those in which file managers keep previews and deleted files."""
    return (name.startswith(".") and name not in (".", "..")) or name in _SYSTEM_FOLDERS


def is_resource_fork(name: str) -> bool:
    """macOS writes `._logo.png` beside `logo.png` on foreign disks and in archives."""
    return name.startswith("._")


def has_image_suffix(name: str) -> bool:
    """Such a file is a mark whatever it holds: if it cannot be decoded, that is an error."""
    return name[name.rfind(".") :].lower() in IMAGE_SUFFIXES


def looks_like_image(head: bytes) -> bool:
    """Also in a format that cannot be read: a mark must fail by name, not be passed over."""
    return sniff(head) is not None or unsupported_format(head) not in (None, "HTML")
