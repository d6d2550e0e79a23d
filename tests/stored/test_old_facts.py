"""The first release stored facts without types. Filters give the right marks all the same."""

import csv
import json
from pathlib import Path


def test_an_old_index_filters_rightly_before_and_after_a_change(released, invoke):
    def found(condition):
        exported = invoke("hovw-index", "export", "paper.idx", "--where", condition).stdout
        return {Path(json.loads(line)["id"]).name for line in exported.splitlines()}

    def stored():
        return [path.read_bytes() for path in Path("paper.idx").glob("*.sqlite")]

    names = found("classes!=")
    with Path("marks.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["file"] in names]
    wanted = {row["file"] for row in rows if {"25", "42"} & set(row["classes"].split(";"))}
    assert 0 < len(wanted) < len(rows) == 18
    before = stored()
    assert found("class=25;42") == wanted
    assert stored() == before != []

    changed = min(names - wanted)
    Path("new.csv").write_text(f"file,classes\n{changed},IC 042\n")
    invoke("hovw-index", "metadata", "paper.idx", "new.csv")
    assert found("class=25;42") == wanted | {changed}
