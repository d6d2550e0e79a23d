"""What is stored of a mark's wording."""

import pickle
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hovw_core.channels.wording.descriptor import pack, unpack
from hovw_core.channels.wording.explanation import explain
from hovw_core.channels.wording.scoring import distances
from hovw_core.channels.wording.shortlist import WIDTH, rows, scan
from hovw_core.errors import BadRecordError, HovwError
from hovw_core.limits import MAX_LETTERING_LINES, MAX_WORDING_CHARACTERS, MAX_WORDINGS

LINE = {
    "text": "SAN0 PLUS",
    "box": [3, 10.5, 200, 40],
    "height": 0.123456,
    "confidence": 0.9,
    "doubts": [None, None, None, {"0": 0.6, "O": 0.3, "": 0.1}, None, None, None, None, None],
}
SEEDED = settings(derandomize=True, deadline=None, max_examples=150, database=None)
SHARES = st.floats(0, 1)
TEXTS = st.text(max_size=40) | st.text("ab1 &+'.ßﬁ½青ッャ\ue000\u0301", max_size=200)


@st.composite
def lines(draw):
    text = draw(TEXTS)
    doubt = st.none() | st.dictionaries(st.text(max_size=1), SHARES, max_size=3)
    doubts = st.lists(doubt, min_size=len(text), max_size=len(text))
    optional = {"height": SHARES, "confidence": SHARES, "doubts": doubts, "glyphs": TEXTS}
    return draw(st.fixed_dictionaries({"text": st.just(text)}, optional=optional))


@pytest.mark.parametrize("wording", [[], [""], [" \t\n"], ["\u200b"]])
def test_nothing_to_compare_has_no_descriptor(wording):
    assert pack(wording, [{"text": " "}]) is None


def test_wording_and_lines_come_back_as_they_were_given():
    wording = ['<script>alert("x")</script>', "=SUM(A1)\tCafé\n"]
    assert unpack(pack(wording, [LINE])) == (wording, [LINE | {"height": 0.123}])


@SEEDED
@given(st.lists(TEXTS, max_size=3), st.lists(lines(), max_size=3))
def test_any_mark_packs_again_to_the_same_bytes_and_finds_itself(wording, read):
    descriptor = pack(wording, read)
    if descriptor is None:
        return
    assert pack(*unpack(descriptor)) == descriptor
    other = pack(["Sanafor 24"], [LINE])
    near, far = distances(descriptor, [descriptor, other])
    assert near == 0 < far <= 1
    assert next(explain(descriptor, [other])).distance == pytest.approx(far)
    assert next(explain(other, [descriptor])).matches
    table, owners = rows([descriptor, other])
    assert owners[scan(descriptor, table).argmax()] == 0


FEW_ROWS = """
import pickle, sys
from hovw_core.channels.wording.shortlist import rows
descriptors = pickle.load(sys.stdin.buffer)
few = rows(descriptors)
assert "numba" not in sys.modules
many = rows(descriptors * 100)
assert "numba" in sys.modules
assert all((ours == theirs[: len(ours)]).all() for ours, theirs in zip(few, many))
"""


def test_a_few_marks_get_the_same_rows_without_loading_numba():
    names = ["Z", "Sanafor Plus 24", "青ッャ & Co", "zyx wvu tsrq 987 " * 12]
    descriptors = [pack([name, "quick brown fox"], [LINE] * n) for n, name in enumerate(names)]
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", FEW_ROWS]
    subprocess.run(command, input=pickle.dumps(descriptors), check=True)


def test_a_word_mark_is_small():
    descriptor = pack(["Sanafor Plus 24"])
    assert len(descriptor) + len(rows([descriptor])[0]) * (WIDTH + 8) < 250


def test_the_longest_wording_is_kept_whole():
    wording = ("lorem ipsum " * 1000)[:MAX_WORDING_CHARACTERS]
    assert unpack(pack([wording]))[0] == [wording]


@pytest.mark.parametrize(
    ("wording", "read", "message"),
    [
        (["x" * (MAX_WORDING_CHARACTERS + 1)], [], "the limit is 10,000"),
        ([], [{"text": "x" * (MAX_WORDING_CHARACTERS + 1)}], "the limit is 10,000"),
        ([str(number) for number in range(MAX_WORDINGS + 1)], [], "at most 32 wordings"),
        ([], [LINE] * (MAX_LETTERING_LINES + 1), "at most 200 lines"),
        ([7], [], "must be text"),
        ("ACME", [], "must be text"),
        (["caf\udce9"], [], "not valid Unicode"),
        ([], "ACME", "list of lines"),
        ([], 7, "list of lines"),
        ([], ["ACME"], '"text"'),
        ([], [{"text": None}], '"text"'),
        ([], [LINE | {"box": [1, 2, 3]}], '"box"'),
        ([], [LINE | {"height": float("nan")}], '"height"'),
        ([], [LINE | {"confidence": 90}], "from 0 to 1"),
        ([], [LINE | {"doubts": [None]}], "each character"),
        ([], [{"text": "O", "doubts": ["0"]}], '"doubts"'),
        ([], [{"text": "", "glyphs": [1]}], '"glyphs"'),
    ],
)
def test_bad_input_is_named(wording, read, message):
    with pytest.raises(BadRecordError, match=message):
        pack(wording, read)


@pytest.mark.parametrize("cut", [0, 1, 5, 12])
def test_a_damaged_or_newer_descriptor_is_refused(cut):
    good = pack(["SANAFOR"])
    for bad in (good[:cut], b"\x7f" + good[1:]):
        for use in (unpack, lambda mark: distances(good, [good, mark]), lambda mark: rows([mark])):
            with pytest.raises(HovwError, match="damaged"):
                use(bad)
