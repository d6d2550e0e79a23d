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
    ],
)
def test_bad_conditions(matches, condition, message):
    with pytest.raises(OptionError, match=message):
        matches(condition)
