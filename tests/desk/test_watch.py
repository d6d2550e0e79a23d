import json
import shutil
from pathlib import Path

import pytest

from hovw_core.search.searcher import Searcher
from hovw_core.watching import state
from hovw_core.watching import watch as watching


@pytest.fixture
def file(index, invoke, marks, monkeypatch, tmp_path):
    """`file("a.png", owner="X")` adds a copy of the watched owl to the index."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(marks / "owl-original.png", "ours.png")

    def add(name, picture="owl-original.png", **meta):
        shutil.copy(marks / picture, name)
        line = {"hovw": 1, "id": name, "stage": "source", "source": {"path": name}, "meta": meta}
        invoke("hovw-index", "add", index, input=json.dumps(line).encode())

    return add


@pytest.fixture
def watch(index, invoke, file):
    def run(*arguments):
        fixed = index, "ours.png", "--state", "state", "--max-distance", 0.02
        result = invoke("hovw-watch", *fixed, *arguments, status=None)
        ids = [json.loads(line)["id"] for line in result.stdout.splitlines()]
        assert (result.exit_code, result.stderr) == (3 if ids else 0, "")
        return ids

    return run


def test_each_new_mark_is_reported_once(file, watch):
    assert watch() == []
    file("copy.png")
    file("fish.png", "fish-original.png")
    assert watch() == ["copy.png"]
    assert watch() == []
    file("fish.png")  # a new picture under an old id
    assert watch() == ["fish.png"]
    assert watch("--again") == ["copy.png", "fish.png"]


def test_no_number_of_hits_is_too_many(file, watch, monkeypatch):
    monkeypatch.setattr(watching, "_FIRST_K", 1)
    for name in "abcde":
        file(f"{name}.png")
    assert len(watch()) == 5


def test_own_marks_are_left_out_until_they_change_hands(file, index, invoke, watch):
    Path("ours.csv").write_text("file,owner\nours.png,Acme Ltd\n")
    file("a.png", owner="ACME  LTD")
    file("b.png", owner="Acme Holdings")
    file("c.png", owner="Other")
    file("ours.png")
    own = "--own", "owner~holdings", "--own-field", "Owner", "--metadata", "ours.csv"
    assert watch(*own) == ["c.png"]
    Path("sold.csv").write_text("id,owner\na.png,Buyer\n")
    invoke("hovw-index", "metadata", index, "sold.csv")
    assert watch(*own) == ["a.png"]
    assert watch(*own) == []


def test_metadata_that_arrives_late_loses_no_alert(file, index, invoke, watch):
    file("a.png")
    assert watch("--where", "classes=9") == []
    Path("late.csv").write_text("id,classes\na.png,9\n")
    invoke("hovw-index", "metadata", index, "late.csv")
    assert watch("--where", "classes=9") == ["a.png"]


def test_dismissed_pairs_stay_dismissed(file, index, invoke, watch):
    file("a.png")
    file("b.png")
    assert watch("--catch-up") == watch() == []
    change = "hovw-watch", index, "--state", "state"
    invoke(*change, "--dismiss", "ours.png", "a.png")
    assert watch("--again") == ["b.png"]
    assert "ours.png" in invoke(*change, "--dismiss", "typo.png", "b.png", status=1).stderr
    invoke(*change, "--restore", "ours.png", "a.png")
    assert watch("--again") == ["a.png", "b.png"]


def test_a_rebuilt_or_restored_index_neither_repeats_nor_hides(file, index, invoke, watch):
    shutil.copytree(index, "backup")
    file("a.png")
    assert watch() == ["a.png"]
    shutil.rmtree(index)
    shutil.move("backup", index)
    file("b.png")
    assert watch() == ["b.png"]
    shutil.copy("a.png", "c.png")
    invoke("hovw-index", "build", index, "a.png", "b.png", "c.png")
    assert watch() == ["c.png"]


def test_a_wider_threshold_or_a_new_picture_looks_at_old_marks(marks, watch):
    assert watch() == []
    shutil.copy(marks / "key-original.png", "ours.png")
    assert str(marks / "key-original.png") in (near := watch())
    assert len(near) + len(watch("--max-distance", 99)) == 12


def test_a_failed_run_loses_no_alert(file, index, invoke, watch, monkeypatch):
    def crash(_state):
        raise KeyboardInterrupt

    watch()
    file("a.png")
    command = "hovw-watch", index, "ours.png", "--state", "state", "--max-distance", 0.02
    invoke(*command, "-o", "no/such/folder", status=1)
    with monkeypatch.context() as patch:
        patch.setattr(state.WatchState, "save", crash)
        invoke(*command, status=130)
    Path("ours.png").rename("away")
    invoke(*command, status=1)
    Path("away").rename("ours.png")
    assert watch() == ["a.png"]


def test_an_html_alert_names_what_was_not_searched(file, index, invoke):
    file("a.png")
    inputs = "ours.png", "gone.png", "--id", "a.png"
    invoke("hovw-watch", index, *inputs, "--state", "state", "-o", "alert.html", status=3)
    assert '<h3><span class="rank">1</span> <bdi>a.png' in Path("alert.html").read_text()
    assert "<td>gone.png</td>" in Path("alert.html").read_text()


def publish(invoke, index, **meta):
    Path("news.jsonl").write_text(json.dumps({"id": "a.png", "meta": meta}))
    invoke("hovw-index", "metadata", index, "news.jsonl")


@pytest.mark.parametrize(
    ("meta", "said"),
    [
        ({"published": "2031-03-04"}, "opposition on 2031-03-04"),
        ({"Publication Date": "2031-03-04"}, "opposition on 2031-03-04"),
        ({"status": "Application published"}, "opposition"),
    ],
)
@pytest.mark.parametrize("layout", ["table", "csv", "html"])
def test_publication_is_a_second_alert(meta, said, layout, file, index, invoke, watch):
    file("a.png", status="not yet published")
    assert watch() == ["a.png"]
    publish(invoke, index, owner="Buyer")
    assert watch() == []
    publish(invoke, index, **meta)
    command = "hovw-watch", index, "ours.png", "--state", "state", "--max-distance", 0.02
    alert = invoke(*command, "--format", layout, status=3).stdout
    assert f"reported before; now published for {said}" in alert
    assert watch() == []


def test_no_shortlist_loses_a_publication(file, index, invoke, watch, monkeypatch):
    file("a.png")
    watch()
    publish(invoke, index, published="2031-03-04")
    search_for = Searcher.search_for
    monkeypatch.setattr(watching, "EXHAUSTIVE_MARKS", 0)
    monkeypatch.setattr(
        Searcher, "search_for", lambda *asked: search_for(*asked) if asked[2].exhaustive else []
    )
    assert watch() == ["a.png"]


def test_publication_alerts_once_and_heeds_filters(file, index, invoke, watch):
    file("a.png", published="2031-03-04", status="live")
    assert (watch(), watch()) == (["a.png"], [])
    publish(invoke, index, published="2031-09-09", status="dead")
    assert watch("--where", "status=live") == []
    assert watch() == ["a.png"]
    publish(invoke, index, published="2031-10-10")
    invoke("hovw-watch", index, "--state", "state", "--dismiss", "ours.png", "a.png")
    assert watch() == []


@pytest.mark.parametrize(("day", "alerts"), [("2001-01-01", []), ("2999-01-01", ["a.png"])])
def test_a_state_without_dates_alerts_only_while_there_is_time(day, alerts, file, watch):
    file("a.png", published=day)
    watch()
    old = json.loads(Path("state").read_text())
    del old["queries"]["ours.png"]["published"]
    Path("state").write_text(json.dumps(old))
    assert (watch(), watch()) == (alerts, [])


@pytest.mark.parametrize("jobs", [1, 2])
def test_notices_wait_for_a_run_with_news(jobs, file, index, invoke):
    Path("portfolio").mkdir()
    shutil.copy("ours.png", "portfolio")
    Path("portfolio/notes.txt").write_text("notes")
    command = "hovw-watch", index, "portfolio", "--state", "s", "--max-distance", 0.02, "-j", jobs
    filters = "--own", "owner~acme", "--where", "classes!=44"
    quiet = invoke(*command, *filters)
    assert quiet.stdout + quiet.stderr == ""
    assert "acme" in invoke(*command, *filters, "-v").stderr
    file("a.png")
    said = invoke(*command, *filters, status=3).stderr
    assert all(words in said for words in ("acme", "no mark has 44", "passed over 1"))


def test_refusals(file, index, invoke):
    command = "hovw-watch", index, "ours.png", "--state"
    assert "not the state" in invoke(*command, "ours.png", status=1).stderr
    assert "did you mean owner" in invoke(*command, "s", "--own", "ownr=x", status=2).stderr
    assert "is empty" in invoke("hovw-watch", index, "--state", "s", status=1).stderr
    with state.open_state(Path("s")):
        assert "another hovw-watch" in invoke(*command, "s", status=1).stderr
