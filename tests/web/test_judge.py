"""Every vote here is scripted."""

import csv
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
from playwright.sync_api import expect
from sklearn.metrics import cohen_kappa_score
from starlette.testclient import TestClient

from hovw_core.judging.results import fleiss_kappa
from hovw_core.judging.votes import Votes
from hovw_core.web.access import Access
from hovw_core.web.judge import judge_app

MARKUP = "<img src=x onerror=alert(1)>"
JUDGES = ["script-1", "script-2", MARKUP]
# By the first mark's name, each judge's answer. The last two are controls.
SCRIPT = {"fox": "yyy", "owl": "yny", "key": "nyn", MARKUP: "nnn", "leaf": "yyn", "bolt": "nnn"}


@pytest.fixture
def votes(tmp_path, monkeypatch, marks, invoke):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(marks, "set/marks")
    Path("set/pairs.csv").write_text(
        "query,relevant,query_name,note\n"
        "marks/fox-badge.png,marks/fox-original.png,fox,=1+1\n"
        "marks/owl-badge.png,marks/owl-original.png,owl,\n"
        "marks/key-badge.png,marks/key-original.png,key,\n"
        f"marks/fish-badge.png,marks/bird-original.png,{MARKUP},\n"
        "marks/fox-original.png,marks/fox-badge.png,listed again,\n"
    )
    Path("set/controls.csv").write_text(
        "query,relevant,query_name,answer\n"
        "marks/leaf-turned.png,marks/leaf-original.png,leaf,\n"
        "marks/bolt-turned.png,marks/crown-original.png,bolt,No\n"
    )
    judges = [f"--judge={name}" for name in JUDGES]
    invoke("hovw-judge", "init", "v.db", "set/pairs.csv", "--controls", "set/controls.csv", *judges)
    return tmp_path / "v.db"


@pytest.fixture
def client(votes):
    return TestClient(judge_app(Votes(votes), Access()), "http://localhost")


def table(name):
    with Path(f"truth/{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def families(name):
    return {row["query"].removeprefix("marks/").split("-")[0] for row in table(name)}


def test_three_judges_and_a_killed_server(votes, page, start_server, invoke):
    server = start_server("hovw-judge", "serve", votes)

    def at(position):
        wording = f"Pair {position + 1} of 6" if position < 6 else "6 of 6 judged"
        expect(page.locator("#count")).to_have_text(wording)

    def answer(judge, position):
        at(position)
        name = page.locator("figcaption").first.inner_text()
        key = SCRIPT[name][judge]
        if judge == 1:
            page.get_by_role("button", name="Yes" if key == "y" else "No").click()
        else:
            page.keyboard.press(key)
        at(position + 1)
        return name

    def sit_down(judge):
        page.goto(server.url)
        page.get_by_role("link", name=JUDGES[judge]).click()

    sit_down(0)
    at(0)
    first = page.locator("figcaption").first.inner_text()
    page.keyboard.press("n" if SCRIPT[first][0] == "y" else "y")
    at(1)
    page.keyboard.press("u")
    orders = [[answer(0, position) for position in range(6)]]
    expect(page.get_by_text("All pairs are judged")).to_be_visible()

    sit_down(1)
    orders.append([answer(1, position) for position in range(3)])
    server.kill()
    page.keyboard.press("y")
    expect(page.get_by_role("alert")).to_contain_text("the server does not answer")
    at(3)
    assert [judge.done for judge in Votes(votes).judges()] == [6, 3, 0]
    server = start_server("hovw-judge", "serve", votes, port=server.port)
    orders[1].append(answer(1, 3))  # the open page carries on
    sit_down(1)
    orders[1] += [answer(1, position) for position in (4, 5)]

    sit_down(2)
    orders.append([answer(2, position) for position in range(6)])
    assert all(sorted(order) == sorted(SCRIPT) for order in orders)
    assert len(set(map(tuple, orders))) == 3

    invoke("hovw-judge", "export", votes, "truth")
    assert families("strict") == {"fox"}
    assert families("majority") == {"fox", "owl"}
    assert families("minority") == {"fox", "owl", "key"}
    assert (table("pending"), len(table("votes")), table("strict")[0]["note"]) == ([], 18, "'=1+1")
    report = json.loads(Path("truth/report.json").read_text())
    assert [judge["controls_right"] for judge in report["judges"]] == [2, 2, 1]
    assert report["agreement"][1]["cohen_kappa"] == cohen_kappa_score(list("yynn"), list("yynn"))
    assert report["agreement"][0]["cohen_kappa"] == cohen_kappa_score(list("yynn"), list("ynyn"))

    hit = {"query": "set/marks/owl-badge.png", "id": "set/marks/owl-original.png", "rank": 1}
    scores = invoke("hovw-eval", "--pairs", "truth/majority.csv", input=json.dumps(hit))
    assert json.loads(scores.stdout)["R@1"] == 0.5


def test_pairs_that_someone_has_not_judged_are_reported(votes, invoke):
    opened = Votes(votes)
    for judge in (1, 2):
        for position in range(6):
            opened.vote(judge, position, True)
    result = invoke("hovw-judge", "export", votes, "truth")
    assert "until everyone has judged them: 4" in result.stderr
    assert (table("minority"), {row["waiting_for"] for row in table("pending")}) == ([], {MARKUP})

    invoke("hovw-judge", "export", votes, "truth", "--judge", "script-1", "--judge", "script-2")
    assert families("strict") == {"fox", "owl", "key", "fish"}
    invoke("hovw-judge", "add-judge", votes, "script-4")
    assert json.loads(invoke("hovw-judge", "status", votes).stdout)["judges"][3]["left"] == 6


def test_a_vote_counts_only_for_the_pair_that_is_due(client):
    def send(action, position, **answer):
        return client.post(f"/api/judges/1/{action}", json={"position": position, **answer})

    assert send("vote", 1, similar=True).status_code == 409
    assert [send("vote", 0, similar=True).json()["position"] for _ in range(2)] == [1, 1]
    assert send("vote", 0, similar=False).status_code == 409
    assert send("vote", 1, similar=False).json()["last_answer"] is False
    assert send("undo", 0).status_code == 409
    assert [send("undo", 1).json()["position"] for _ in range(2)] == [1, 1]
    for position, similar in [(1, "yes"), (6, True), (-1, True), ("1", True)]:
        assert send("vote", position, similar=similar).status_code == 400
    assert client.get("/api/judges/9").status_code == 404
    assert client.get(f"/api/judges/1/pictures/{10**30}/left").status_code == 404


def test_nothing_that_the_page_receives_marks_out_a_control(client):
    for position in range(6):
        state = client.get("/api/judges/1").json()
        assert state.keys() == {"position", "total", "marks", "last_answer"}
        assert [mark["picture"] for mark in state["marks"]] == [
            f"/api/judges/1/pictures/{position}/{side}" for side in ("left", "right")
        ]
        client.post("/api/judges/1/vote", json={"position": position, "similar": True})


def test_init_replaces_nothing_and_leaves_nothing_half_made(votes, invoke):
    before = votes.read_bytes()
    result = invoke("hovw-judge", "init", votes, "set/pairs.csv", "--judge=A", status=1)
    assert ("may hold votes" in result.stderr, votes.read_bytes()) == (True, before)

    Path("set/marks/owl-badge.png").write_text("broken")
    Path("set/marks/key-badge.png").unlink()
    arguments = ["hovw-judge", "init", "new.db", "set/pairs.csv", "--judge=A"]
    assert len(invoke(*arguments, status=1).stderr.splitlines()) == 3
    assert sorted(path.name for path in Path().iterdir()) == ["set", "v.db"]
    invoke(*arguments, "--judge=a", status=2)
    assert "2 pairs" in invoke(*arguments, "--skip-bad").stderr


def test_other_files_are_refused(votes, invoke):
    assert "cannot use" in invoke("hovw-judge", "status", "set/pairs.csv", status=1).stderr
    assert "No such file" in invoke("hovw-judge", "status", "absent.db", status=1).stderr
    sqlite3.connect(votes).execute("PRAGMA user_version = 2").connection.close()
    assert "upgrade hovw" in invoke("hovw-judge", "status", votes, status=1).stderr


def test_fleiss_kappa():
    # Observed agreement (1 + 1/3 + 1/3 + 1) / 4, against 1/2 by chance.
    assert fleiss_kappa([3, 2, 1, 0], judges=3) == 0.3333
    assert fleiss_kappa([3, 0], judges=3) == 1
    assert fleiss_kappa([3, 3], judges=3) is None
