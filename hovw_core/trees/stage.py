"""The tree stage: the words in their hierarchy."""

from ..records.schema import Record, require_stage
from ..records.staging import at_stage, each_page
from .hierarchy import arrange, read_hierarchy
from .notation import NOTATIONS


@each_page
def build_tree(record: Record) -> Record:
    """Add `tree`, which takes over `centres` and `spacing`. A record that has one is kept."""
    if record.get("stage") in ("tree", "cluster"):
        read_hierarchy(record)
        return record
    require_stage(record, "words", "words", "shapes", "centres", "spacing")
    return at_stage(record, "tree", {"tree": arrange(record)}, "centres", "spacing")


def write_tree(record: Record, notation: str) -> str:
    """The tree of a word or tree record in one of NOTATIONS."""
    return NOTATIONS[notation](build_tree(record))
