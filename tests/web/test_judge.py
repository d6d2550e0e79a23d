"""Every vote here is scripted."""

import csv
import json
import re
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
    """At the first judge's part of the API."""
    visitor = TestClient(judge_app(Votes(votes), Access()), "http://localhost")
    visitor.desk = re.search('data-api="(.+?)"', visitor.get("/judges/1").text)[1]
    return visitor


@pytest.fixture
def server(votes, page, start_server):
    """The first judge sits at the first pair."""
    started = start_server("hovw-judge", "serve", votes)
    page.goto(started.url)
    page.get_by_role("link", name=JUDGES[0]).click()
    ready(page, 0)
    return started


def ready(page, position):
    wording = f"Pair {position + 1} of 6" if position < 6 else "6 of 6 judged"
    expect(page.locator("#count")).to_have_text(wording)
    expect(page.locator("#desk")).to_have_attribute("aria-busy", "false")


def given(votes):
    opened = Votes(votes)
    return [opened.turn(1, position)[1] for position in range(opened.judges()[0].done)]


def table(name):
    with Path(f"truth/{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def families(name):
    return {row["query"].removeprefix("marks/").split("-")[0] for row in table(name)}


def test_three_judges_and_a_killed_server(votes, page, start_server, invoke):
    server = start_server("hovw-judge", "serve", votes)

    def at(position):
        ready(page, position)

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


@pytest.mark.parametrize("other", [["--judge=stranger"], [f"--judge={JUDGES[0]}", "--seed=1"]])
def test_a_page_left_open_never_votes_in_another_study(
    votes, page, server, start_server, invoke, other
):
    server.kill()
    votes.unlink()
    invoke("hovw-judge", "init", votes, "set/pairs.csv", *other)
    start_server("hovw-judge", "serve", votes, port=server.port)
    page.keyboard.press("y")
    expect(page.get_by_role("alert")).to_contain_text("another study")
    page.keyboard.press("y")
    page.reload()
    expect(page.get_by_role("heading")).to_have_text("Who is judging?")
    assert given(votes) == []


@pytest.mark.parametrize("slow", ["**/vote", "**/pictures/2/*"])
def test_undo_counts_while_the_next_pair_loads(votes, page, server, slow):
    page.keyboard.press("n")
    ready(page, 1)
    held = []
    page.route(slow, lambda route: held.append(route))
    with page.expect_request(slow):
        page.keyboard.press("y")
    page.keyboard.press("u")
    page.keyboard.press("Backspace")
    if "vote" in slow:
        held[0].continue_()
    ready(page, 0)
    assert given(votes) == []


def test_undo_after_a_lost_vote_leaves_the_earlier_one(votes, page, server):
    page.keyboard.press("n")
    ready(page, 1)
    held = []
    page.route("**/vote", lambda route: held.append(route))
    with page.expect_request("**/vote"):
        page.keyboard.press("y")
    page.keyboard.press("u")
    held[0].abort()
    ready(page, 1)
    assert given(votes) == [False]


def test_undo_counts_when_the_next_pair_fails_to_load(votes, page, server):
    page.route("**/pictures/1/*", lambda route: route.abort())
    page.keyboard.press("y")
    expect(page.get_by_role("alert")).to_contain_text("did not load")
    page.keyboard.press("u")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert given(votes) == []


def test_a_doubled_key_press_answers_one_pair(votes, page, server):
    page.clock.install(time=0)
    page.clock.pause_at(1000)
    page.keyboard.press("y")
    expect(page.locator("#count")).to_have_text("Pair 2 of 6")
    page.clock.run_for(250)
    page.keyboard.press("y")
    page.clock.resume()
    ready(page, 1)
    page.keyboard.press("n")
    ready(page, 2)
    assert given(votes) == [True, False]


def test_the_keys_work_under_other_layouts(votes, page, server):
    russian = [("н", "KeyY", 1), ("т", "KeyN", 2), ("г", "KeyU", 1), ("Т", "KeyN", 2)]  # noqa: RUF001
    german = [("z", "KeyY", 2), ("y", "KeyZ", 3)]
    for key, code, position in russian + german:
        page.dispatch_event("body", "keydown", {"key": key, "code": code})
        ready(page, position)
    assert given(votes) == [True, False, True]


def test_a_judge_without_the_token_is_asked_for_it(votes, page, start_server, monkeypatch):
    monkeypatch.setenv("HOVW_TOKEN", "0123456789abcdef")
    page.goto(start_server("hovw-judge", "serve", votes).url.partition("?")[0] + "judges/1")
    for heading, token in [("needs a token", "guess"), ("not right", "0123456789abcdef ")]:
        expect(page.get_by_role("heading")).to_contain_text(heading)
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
    ready(page, 0)


def init_with_controls(invoke, header, *cells, status=0):
    rows = [
        f"marks/owl-badge.png,marks/{family}-turned.png,{cell}"
        for family, cell in zip(("owl", "leaf", "owl"), cells, strict=False)
    ]
    Path("set/known.csv").write_text("\n".join([f"query,relevant,{header}", *rows]))
    options = "--judge=A", "--controls=set/known.csv"
    return invoke("hovw-judge", "init", "new.db", "set/pairs.csv", *options, status=status)


@pytest.mark.parametrize("heading", ["expected", "Expected Answer", "similar"])
def test_a_controls_answer_is_found_under_its_usual_headings(votes, invoke, heading):
    assert "(1 yes, 1 no)" in init_with_controls(invoke, heading, "yes", "no").stderr
    controls = [pair for pair in Votes("new.db").pairs().values() if not pair.candidate]
    assert [(pair.expected, pair.fields["query_name"]) for pair in controls] == [
        (True, "owl"),
        (False, "owl"),
    ]


@pytest.mark.parametrize(
    ("heading", "cells", "message"),
    [
        ("verdict", ["yes", "no"], 'is "verdict" the column of answers'),
        ("expected", ["ja", "nein"], '"ja" is neither'),
        ("answer", ["yes", "no", "no"], "have both answers"),
    ],
)
def test_a_doubtful_answer_is_refused(votes, invoke, heading, cells, message):
    assert message in init_with_controls(invoke, heading, *cells, status=1).stderr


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
        return client.post(f"{client.desk}/{action}", json={"position": position, **answer})

    assert send("vote", 1, similar=True).status_code == 409
    assert [send("vote", 0, similar=True).json()["position"] for _ in range(2)] == [1, 1]
    assert send("vote", 0, similar=False).status_code == 409
    assert send("vote", 1, similar=False).json()["last_answer"] is False
    assert send("undo", 0).status_code == 409
    assert [send("undo", 1).json()["position"] for _ in range(2)] == [1, 1]
    for position, similar in [(1, "yes"), (6, True), (-1, True), ("1", True)]:
        assert send("vote", position, similar=similar).status_code == 400
    assert client.get("/api/judges/9").status_code == 410
    assert client.get(f"{client.desk}/pictures/{10**30}/left").status_code == 404


def test_nothing_that_the_page_receives_marks_out_a_control(client):
    for position in range(6):
        state = client.get(client.desk).json()
        assert state.keys() == {"position", "total", "marks", "last_answer"}
        assert [mark["picture"] for mark in state["marks"]] == [
            f"{client.desk}/pictures/{position}/{side}" for side in ("left", "right")
        ]
        client.post(f"{client.desk}/vote", json={"position": position, "similar": True})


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
