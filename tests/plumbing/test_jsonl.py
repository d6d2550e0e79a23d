import codecs
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hovw_core import limits
from hovw_core.errors import BadRecordError
from hovw_core.presets import PRESETS
from hovw_core.records.jsonl import dumps, read_records, split_lines
from hovw_core.records.schema import STAGES, require_stage

SOUND = {"hovw": 1, "id": "a", "stage": "shapes", "preset": "paper"}

values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
    | st.sampled_from(["\u2028", "\x85", "\r\n", "\ufeff", "null", "007"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
records = st.fixed_dictionaries(
    {
        "hovw": st.just(1),
        "id": st.text(min_size=1),
        "stage": st.sampled_from(STAGES),
        "preset": st.sampled_from([*PRESETS]),
    },
    optional={"mine": values, "meta": st.dictionaries(st.text(), values, max_size=2)},
)


def parse(data):
    return [line.record() for line in split_lines(io.BytesIO(data), "f")]


@given(
    st.lists(records, max_size=3),
    st.sampled_from([b"", codecs.BOM_UTF8]),
    st.sampled_from([b"\n", b"\r\n", b"\n\n", b" \r\n\t\r\n"]),
    st.booleans(),
)
def test_records_survive_any_way_of_saving(written, bom, ending, by_another_writer):
    lines = [json.dumps(each).encode() if by_another_writer else dumps(each) for each in written]
    assert parse(ending.join(bom + line.rstrip(b"\n") for line in lines)) == written


@given(records, st.data())
def test_a_line_cut_anywhere_is_called_cut_off(record, data):
    line = dumps(record)
    with pytest.raises(BadRecordError, match="cut off"):
        parse(line[: data.draw(st.integers(1, len(line) - 2))])


@given(records, st.integers(0), st.binary(min_size=1, max_size=4))
def test_damage_gives_an_error_or_what_another_parser_reads(record, place, noise):
    line = dumps(record)
    place %= len(line)
    damaged = line[:place] + noise + line[place + 1 :]
    try:
        found = parse(damaged)
    except BadRecordError:
        return
    assert [each["id"] for each in found] == [json.loads(damaged)["id"]]


@given(st.sampled_from([*SOUND, "meta", "notes", "vectors", "source"]), values)
def test_any_value_in_a_common_field_is_kept_or_named(field, value):
    try:
        [record] = parse(json.dumps(SOUND | {field: value}).encode())
    except BadRecordError as error:
        assert f'"{field}"' in str(error) or "newer" in str(error)
    else:
        assert record[field] == value


@given(records, st.randoms())
def test_bytes_do_not_depend_on_the_order_of_fields(record, random):
    assert dumps(dict(random.sample(list(record.items()), len(record)))) == dumps(record)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b'{"id": "a"}', "not a hovw record"),
        (b'{"hovw": 2}', "upgrade hovw"),
        (b"[1, 2]", "jq -c"),
        (b"{", "several lines"),
        (b"id,owner", "not JSON Lines"),
        ('{"id": "a"}'.encode("utf-16"), "UTF-8"),
        ('{"id": "é"}'.encode("latin-1"), "UTF-8"),
        (b'{"a": NaN}', "column 7"),
        (b'{"a":' * 5000 + b"1" + b"}" * 5000, "malformed"),
    ],
    ids=range(9),
)
def test_errors_name_the_line_and_the_cause(tmp_path, text, cause):
    path = tmp_path / "r.jsonl"
    path.write_bytes(dumps(SOUND) + b"\n" + text + b"\n")
    with pytest.raises(BadRecordError, match=f"r.jsonl:3: .*{cause}"):
        list(read_records(path))


def test_vectors_alone_make_a_record():
    assert parse(b'{"id": "a", "vectors": {"mine": [1]}}')[0]["vectors"] == {"mine": [1]}


def test_an_endless_line_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 100)
    with pytest.raises(BadRecordError, match="f:1: the line is longer"):
        parse(b"{" + b" " * 1000)


def test_what_orjson_refuses_is_written():
    value = {"a": np.arange(6).reshape(2, 3).T, "name": "caf\udce9", "none": None}
    assert dumps(value) == b'{"a":[[0,3],[1,4],[2,5]],"name":"caf\\\\xe9","none":null}\n'


@pytest.mark.parametrize("bad", [float("nan"), [np.float32("inf")], np.array([1, np.nan])])
def test_nan_never_becomes_null(bad):
    with pytest.raises(BadRecordError, match='"features" holds NaN'):
        dumps({"features": bad})


def test_the_wrong_stage_names_the_fix():
    with pytest.raises(BadRecordError, match=r"run hovw-features \| hovw-words first"):
        require_stage(SOUND, "words", "words")
    with pytest.raises(BadRecordError, match="already been through hovw-shapes"):
        require_stage(SOUND, "binarize", "layers")
