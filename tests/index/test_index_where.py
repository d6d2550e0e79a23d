import random
import re
from datetime import date

import pytest

from hovw_core import Index, OptionError

META = {
    "a": {"Class": ["009", "025"], "owner": "Acme, Inc.", "filed": "2019-12-31", "live": True},
    "b": {"class": "9, 42", "owner": "ÄRGER  GmbH", "filed": "2020-01-05", "codes": "26.01.21"},
    "c": {"class": 35, "owner": "Acme", "filed": 20200301, "codes": ["260102", "010103"]},
    "d": {"class": "3;10", "owner": "Bee [1]; Sea", "filed": "13/02/2021", "fee": 2.5},
    "e": {"class": "", "filed": "01/03/2021", "fee": "10.50", "agent": {"city": "Oslo"}},
    "f": {"seen": "01/02/2020", "serial": 85000001},
}


@pytest.fixture(scope="module")
def matches(tmp_path_factory):
    records = [{"id": name, "vectors": {"v": [1]}, "meta": meta} for name, meta in META.items()]
    with Index.build(tmp_path_factory.mktemp("where"), records) as index:
        yield lambda *where: "".join(record["id"] for record in index.export(where))


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("class=9", "ab"),
        ("CLASS = 009", "ab"),
        ("class=3, 35", "cd"),
        ("class=10..35", "acd"),
        ("class=10-35", "acd"),
        ("class=3,40..", "bd"),
        ("class>25", "bc"),
        ("class<9", "d"),
        ("class!=9", "cdef"),
        ("class=", "ef"),
        ("class!=", "abcd"),
        ("class=45", ""),
        ("classes=9", "ab"),
        ("Nice Class=3", "d"),
        ("class=3;25", "ad"),
        ("class=IC 025", "a"),
        ("class~5", ""),
        ("class!~25, 42", "cdef"),
        ("owner=acme, ltd", ""),
        ("owner=Acme, Inc., sea", "ad"),
        ("owner~arger", "b"),
        ("codes=26.01", "bc"),
        ("codes=26.1.2", "c"),
        ("codes!=01", "abdef"),
        ("seen>2019", "f"),
        ("filing_date~2021", "de"),
        ("owner=acme", "c"),
        ("owner=Acme, Inc.", "a"),
        ("owner=acme,sea", "cd"),
        ("owner~ACME", "ac"),
        ("owner!~acme", "bdef"),
        ("owner=ärger gmbh", "b"),
        ("owner=bee [1]*", "d"),
        ("owner='; DROP TABLE facts; --", ""),
        ("owner<b", "abc"),
        ("codes=260121", "b"),
        ("codes=01.01.03", "c"),
        ("codes=26.01.*", "bc"),
        ("codes=2601*", "bc"),
        ("live=true", "a"),
        ("fee>2.5", "e"),
        ("fee=2.5", "d"),
        ("agent.city=oslo", "e"),
        ("serial=85000001", "f"),
        ("serial>2020", "f"),
        ("filed=2020", "bc"),
        ("filed>2019", "bcde"),
        ("filed<=2020", "abc"),
        ("filed<2020-03", "ab"),
        ("filed=March 2021", "e"),
        ("filed=2019,2021", "ade"),
        ("filed=2019-2020", "abc"),
        ("filed=2020-01-05..2021-02-13", "bcd"),
        ("filed=Jan 5, 2020", "b"),
        ("filed=5.1.2020", "b"),
        ("filed=20200105", "b"),
        ("filed=2020/3/1", "c"),
        ("filed<12/31/2019", ""),
        ("filed>=13/02/2021", "de"),
    ],
)
def test_conditions(matches, condition, expected):
    assert matches(condition) == expected


def test_all_conditions_must_hold(matches):
    assert matches("class=9,35", "filed>=2020", "owner!=acme") == "b"


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("clas=9", "did you mean class"),
        ("class 9", "cannot read"),
        ("class>", "lacks a value"),
        ("filed>01/02/2020", "may be 2020-01-02 or 2020-02-01"),
        ("filed>soon", "holds dates"),
        ("filed=2020-13-45", "holds dates"),
        ("seen>2020-01", "day or the month first"),
        ("serial>abc", "holds numbers"),
        ("serial=abc", "holds numbers"),
        ("filed=yesterday", "holds dates"),
        ("filed=2021..2019", "write 2019..2021"),
        ("class=42..35", "write 35..42"),
        ("class=42-35", "write 35..42"),
        ("class=9,99", "no class 99"),
        ("class=software", "holds classes"),
        ("codes=circle", "holds design codes"),
        ("codes=62.01", "no design code 62.01"),
        ("owner>=2020", "holds text"),
        ("live!=ture", 'did you mean "true"'),
        ("owner=caf\udce9", "cannot read"),
        pytest.param("owner~" + "a" * 60_000, "over the limit", id="long"),
    ],
)
def test_bad_conditions(matches, condition, message):
    with pytest.raises(OptionError, match=message):
        matches(condition)


@pytest.mark.parametrize(
    ("condition", "expected", "notice"),
    [
        ("class=9,11", "ab", "no mark has 11; the nearest are 10, 25"),
        ("owner=acne", "", 'no mark has "acne"; the nearest are "acme", '),
        ("live!=false", "abcdef", 'no mark has "false"; the nearest is "true"'),
        ("codes=26.09", "", "no mark has 26.09; the nearest is 26.01.21"),
        ("fee>11", "", "no mark is in that range; they run from 2.5 to 10.5"),
        ("owner!~acme, oslo", "abcdef", "for any of them, write =*acme*,*oslo*"),
    ],
)
def test_a_value_that_no_mark_has_is_said(matches, caplog, condition, expected, notice):
    assert matches(condition) == expected
    (message,) = caplog.messages
    assert message.startswith(f"{condition}: ")
    assert notice in message


def test_only_an_empty_result_needs_a_notice_otherwise(matches, caplog):
    assert (matches("class=35", "filed=2020"), matches("class=35", "filed=2019")) == ("c", "")
    assert caplog.messages == ["no mark meets class=35 and filed=2019"]


@pytest.fixture
def holding(tmp_path, mark):
    """`holding("filed", a, b)(">=2020")` gives the places, from 0, of the values that meet it."""
    opened = []

    def build(field, *values):
        records = [mark(place, **{field: value}) for place, value in enumerate(values)]
        opened.append(index := Index.build(tmp_path / str(len(opened)), records))
        return lambda test: sorted(int(found["id"][1:]) for found in index.export([field + test]))

    yield build
    for index in opened:
        index.close()


@pytest.mark.parametrize(
    "dates",
    [
        ("2/21/24", "11/3/21", "7/30/68"),
        ("21/02/24", "03/11/21", "30/07/19"),
        ("21.02.24", "03.11.21", "30.07.19"),
        ("21-02-24", "03-11-21", "30-07-19"),
        ("24-02-21", "21-11-03", "19-07-30"),
        ("2/21/2024 0:00", "11/3/2021 12:00:00 AM", "7/30/2019 3:04 PM"),
        ("21-Feb-24", "03-Nov-21", "30-Jul-55"),
        ("Wednesday, February 21, 2024", "3rd Nov. 2021", "30. Juli 2019"),
        ("2024-02-21T10:00:00.000Z", date(2021, 11, 3), "30JUL2019"),
        (45343, "44503.5", 43676.0),
        (1708473600, 1635897600000, -86400000000),
    ],
    ids=lambda dates: str(dates[0]),
)
def test_dates_are_read_in_any_spelling_and_order(holding, caplog, dates):
    for step in (1, -1):
        meeting = holding("filed", *dates[::step])
        assert meeting(">=2020") == sorted([0, 1, 2][::step][:2])
        assert meeting("=2021-11-03") == [1]
    assert not caplog.messages


def test_a_year_of_two_digits_may_lie_ahead_only_where_the_field_may(holding):
    soon = date.today().year + 9
    assert holding("expires", f"31-Jan-{soon % 100:02}")(f"={soon}") == [0]
    assert holding("filed", f"31-Jan-{soon % 100:02}")(f"={soon - 100}") == [0]


def test_a_field_of_any_name_is_typed_by_its_values(holding):
    assert holding("seen", "2/21/24", "7/30/19", "n/a")(">=2020") == [0]
    assert holding("group", "IC 009", "['009', '025']", "25")("~9") == [0, 1]
    assert holding("figure", "26.9.1", "26.01.09")("=26.09") == [0]
    assert holding("class", "apple", "bell", "7")("~ppl") == [0]


def test_an_amount_may_have_a_decimal_comma_or_marked_thousands(holding):
    amounts = "1250,50", "1.250,50", "1 250,50", "1,250.50", "20,50"
    assert holding("fee", *amounts)(">25") == [0, 1, 2, 3]
    assert holding("shelves", "20,50", "20")("=50") == [0]


def test_classes_are_read_in_any_spelling(holding, caplog):
    nine = ["['009', '025']", "9/28", "IC 009", "Int. Cl. 9, 16", "7-10", "5 and 9", (9.0,), [[9]]]
    nine += ["IC 009. US 021 023. G & S: 3D printers", "9 - Software; 42 - Hosting", "{9,25}"]
    meeting = holding("classes", *nine, "19;29", "Class 35: shops open 24/9", "[]")
    assert meeting("=9") == [*range(len(nine))]
    assert not caplog.messages
    assert meeting("=21,24") == []


@pytest.mark.parametrize(
    ("field", "values", "test"),
    [
        ("classes", ["9", "28-Sep"], "=9"),
        ("classes", ["9", 9.25], "=9"),
        ("filed", ["2024-01-31", "31/02/2024"], ">=2020"),
        ("filed", ["2024-07-31", "2024"], ">=2024-06"),
        ("filed", ["2024-07-31", 202407], ">=2020"),
    ],
)
def test_values_that_cannot_be_compared_are_said(holding, caplog, field, values, test):
    assert holding(field, *values)(test) == [0]
    assert f'values such as "{str(values[1]).lower()}" are not' in caplog.text


def test_long_text_is_searched_and_not_stored_twice(tmp_path, mark):
    goods = [f"{first}; " + "; ".join(f"item {n}" for n in range(300)) for first in ("Tea", "CAFÉ")]
    records = [mark(n, goods=text, notes=text, n=n) for n, text in enumerate(goods)]
    with Index.build(tmp_path / "index", [*records, mark(2, notes="Tea", n=2)]) as index:
        for where, expected in {
            ("goods~cafe",): ["m1"],
            ("goods=*cafe*,*wine*", "n>0"): ["m1"],
            ("goods!~cafe",): ["m0", "m2"],
            ("notes=tea",): ["m0", "m2"],
            ("notes~item 299", "n>0"): ["m1"],
            ("goods=",): ["m2"],
        }.items():
            assert [record["id"] for record in index.export(where)] == expected
    stored = b"".join(path.read_bytes() for path in (tmp_path / "index").iterdir())
    assert stored.count(b"item 150") == 4


def test_facts_follow_changes_to_the_marks(tmp_path, mark, invoke):
    def made(number, status):
        return mark(number, status=status, filed=date(2000 + number % 3, 1, 1))

    def dead():
        return sorted(int(record["id"][1:]) for record in index.export(["status=dead"]))

    folder = tmp_path / "index"
    with Index.build(folder, [made(n, "live" if n % 7 else "dead") for n in range(70)]) as index:
        assert dead() == [*range(0, 70, 7)]
        index.add([made(7, "live"), made(33, "dead")])
        assert dead() == [0, 14, 21, 28, 33, 35, 42, 49, 56, 63]
        invoke("hovw-index", "remove", folder, "--where", "status=dead")
        again = invoke("hovw-index", "remove", folder, "--where", "status=dead")
        assert 'no mark has "dead"; the nearest is "live"' in again.stderr
        invoke("hovw-index", "remove", folder, "--where", "status!=lvie", status=2)
        assert len(list(index.export())) == 60


def test_ranges_and_parts_of_text_agree_with_reading_every_mark(tmp_path, mark, monkeypatch):
    monkeypatch.setattr("hovw_core.index.columns._RUN", 16)
    monkeypatch.setattr("hovw_core.index.prose._MOST_PHRASES", 12)
    chance = random.Random(0)
    words = ["tea", "teas,", "(tea)", "steam", "a", "a-b", '"x"', "x", "茶", "[1]", "b\x01?", "and"]
    # Neighbours among these are one number as floats.
    numbers = [-1, 0, 2.5, 85000001, 85000002, 85000003, 10**17, 10**17 + 1, 1e60, 1e70]

    def text(most):
        return " ".join(chance.choices(words, k=chance.randint(1, most)))

    def made(number):
        meta = {"goods": [text(6), text(3)], "owner": f"o {text(3)}", "fee": chance.choice(numbers)}
        return mark(number, chance.choice([number, 99]), **meta)

    with Index.build(tmp_path / "index", map(made, range(60))) as index:
        index.add(map(made, chance.sample(range(70), 30)))
        index.remove("m3", "m40")
        metas = {record["id"]: record["meta"] for record in index.export()}

        def check(where, passes):
            found = {record["id"] for record in index.export([where])}
            assert found == {name for name, meta in metas.items() if passes(meta)}, where

        for end in numbers:
            check(f"fee>{end}", lambda meta, end=end: meta["fee"] > end)
            check(f"fee<={end}", lambda meta, end=end: meta["fee"] <= end)
            check(f"fee={end}", lambda meta, end=end: meta["fee"] == end)
        for _ in range(60):
            whole = text(3)
            part = whole[chance.randrange(2) : len(whole) - chance.randrange(2)].strip() or "e"
            check(f"goods~{part}", lambda meta, part=part: any(part in g for g in meta["goods"]))
            check(f"owner~{part}", lambda meta, part=part: part in meta["owner"])
        check("owner=*tea", lambda meta: meta["owner"].endswith("tea"))
        check("goods=*tea", lambda meta: any(each.endswith("tea") for each in meta["goods"]))
        check("goods=* a *", lambda meta: any(" a " in each for each in meta["goods"]))
        check("goods=steam", lambda meta: "steam" in meta["goods"])
        check("goods=x*and*", lambda meta: any(re.match("x.*and", each) for each in meta["goods"]))


def test_long_text_may_have_no_spaces_or_any_character(holding):
    meeting = holding("goods", "靴" * 6000 + "甲", "靴" * 6000 + "乙", "a\0b tea cups")
    assert meeting("~甲") == [0]
    assert meeting("=*靴乙*") == [1]
    assert meeting("~b tea c") == [2]
