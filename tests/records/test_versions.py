import json
import os
import pty
import subprocess
from functools import reduce
from itertools import permutations

import pytest

from hovw_core.metadata.versions import laid_over

CASE = {"serial": "87000001", "kind": "combined"}
FILED = CASE | {"status": "live", "owner": "First", "transaction_date": "2025-01-01"}
ABANDONED = CASE | {"status": "dead", "abandoned": "2025-02-01", "transaction_date": "2025-02-01"}
REVIVED = CASE | {"status": "live", "status_date": "2025-03-01", "transaction_date": "2025-03-01"}


def test_plain_rows_are_laid_over_field_by_field():
    assert laid_over(FILED, {"status": "dead", "note": 1}) == FILED | {"status": "dead", "note": 1}
    assert laid_over({"wording": "MINE"}, FILED) == FILED | {"wording": "MINE"}


def test_the_latest_version_wins_whole_and_the_users_fields_stay():
    for order in permutations([FILED | {"client": "A"}, ABANDONED, REVIVED, {"note": "x"}]):
        assert reduce(laid_over, order, {}) == REVIVED | {"note": "x", "client": "A"}


def test_versions_of_one_day_give_one_result_in_any_order():
    rivals = [FILED, FILED | {"owner": "Other"}, FILED | {"status": "dead"}]
    assert (
        len({json.dumps(reduce(laid_over, o), sort_keys=True) for o in permutations(rivals)}) == 1
    )
    reissued = FILED | {"owner": "Buyer", "extracted": "2025-01-02"}
    assert laid_over(reissued, FILED) == laid_over(FILED, reissued) == reissued


def test_an_undated_case_file_is_as_old_as_its_last_event():
    stored = CASE | {"status": "live", "status_date": "2025-03-01", "abandoned": "2025-02-01"}
    assert laid_over(stored, ABANDONED) == stored
    assert laid_over(stored, REVIVED) == REVIVED


@pytest.mark.parametrize("command", ["add", "metadata"])
def test_an_index_keeps_the_latest_version(invoke, marks, tmp_path, command):
    index, day = tmp_path / "idx", tmp_path / "day.jsonl"
    source = {"hovw": 1, "id": "87000001", "stage": "source"}
    source["source"] = {"path": str(marks / "fox-original.png")}
    invoke("hovw-index", "build", index, "--preset=paper", input=json.dumps(source))
    for meta in (ABANDONED, REVIVED, ABANDONED):
        day.write_text(json.dumps(source | {"meta": meta}))
        invoke("hovw-index", command, index, day)
    stored = json.loads(invoke("hovw-index", "export", index).stdout)["meta"]
    assert stored | {"id": None} == REVIVED | {"id": None}


def test_add_with_only_metadata_works_at_a_terminal(invoke, marks, tmp_path):
    index, table = tmp_path / "idx", tmp_path / "today.csv"
    invoke("hovw-index", "build", index, "--preset=paper", marks / "fox-original.png")
    table.write_text("file,status\nfox-original.png,dead\n")
    keyboard, terminal = pty.openpty()
    command = ["hovw-index", "add", index, "--metadata", table]
    subprocess.run(command, stdin=terminal, check=True, timeout=120)
    os.close(keyboard), os.close(terminal)
    assert json.loads(invoke("hovw-index", "export", index).stdout)["meta"]["status"] == "dead"
