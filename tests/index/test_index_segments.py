import numpy as np
import pytest

from hovw_core import Index, SearchOptions
from hovw_core.channels.protocol import Probe
from hovw_core.index import reader


def segments(index):
    with reader.Reader(index.folder) as opened, opened.snapshot() as snapshot:
        return [file.segment for file in snapshot.segment_files.get("vector:v", [])]


def top(index, query, **options):
    return [hit["id"] for hit in index.search(query, SearchOptions(**options))]


@pytest.fixture
def large(tmp_path, mark, small_segments):
    with Index.build(tmp_path / "large", (mark(n, lot=n % 100) for n in range(2000))) as index:
        yield index


def test_the_type_follows_the_size(index, large):
    assert [(segment.vectors, segment.trained) for segment in segments(index)] == [(20, 0)]
    assert [(segment.vectors, segment.trained) for segment in segments(large)] == [(2000, 2000)]


def test_the_shortlist_finds_what_a_full_ranking_does(large, mark):
    for query in map(mark, range(1990, 2010)):
        assert top(large, query, k=5) == top(large, query, k=5, exhaustive=True)


def test_a_small_update_leaves_the_large_file_alone(large, mark):
    (base,) = segments(large)
    large.add([mark(5000), mark(3, look=6000)])
    large.remove("m4")
    assert segments(large)[0] == base
    assert top(large, mark(5000))[0] == "m5000" and top(large, mark(6000))[0] == "m3"
    assert not {"m3", "m4"} & {top(large, mark(3))[0], *top(large, mark(4))}


def test_growth_and_removal_are_folded_in(large, mark):
    large.add(map(mark, range(2000, 2400)))
    assert [(segment.vectors, segment.trained) for segment in segments(large)] == [(2400, 2000)]
    large.remove(*(f"m{n}" for n in range(1900)))
    assert [(segment.vectors, segment.trained) for segment in segments(large)] == [(500, 500)]
    assert all(top(large, mark(n))[0] == f"m{n}" for n in range(1900, 2400, 25))
    large.remove(*(f"m{n}" for n in range(1900, 2400)))
    large.check()
    assert not list(large.folder.glob("*.faiss")) and top(large, mark(1)) == []


@pytest.mark.parametrize("exact_marks", [0, 100])
def test_a_rare_class_gets_its_best(large, mark, monkeypatch, exact_marks):
    monkeypatch.setattr("hovw_core.index.lanes.EXACT_MARKS", exact_marks)
    found = top(large, mark(1), where="lot=42")
    assert len(found) == 10 and all(name.endswith("42") for name in found)
    assert found == top(large, mark(1), where="lot=42", exhaustive=True)


def test_nearest_pads_and_sorts(index):
    with reader.Reader(index.folder) as opened, opened.snapshot() as snapshot:
        queries = snapshot.channels["vector:v"].read(snapshot.descriptors("vector:v", [2, 9])).rows
        scores, keys = snapshot.nearest(Probe("vector:v", 25, queries))
        assert keys[:, 0].tolist() == [2, 9] and (keys[:, 20:] == -1).all()
        assert np.allclose(scores[:, 0], 1) and (np.diff(scores[:, :20]) <= 0).all()
        assert (snapshot.nearest(Probe("no such lane", 3, queries))[1] == -1).all()


def test_a_flat_segment_is_a_file_of_faiss(index, mark):
    import faiss

    (segment,) = segments(index)
    read = faiss.read_index(str(index.folder / segment.file))
    assert faiss.serialize_index(read).tobytes() == (index.folder / segment.file).read_bytes()
    assert read.search(np.array([mark(7)["vectors"]["v"]], np.float32), 1)[1] == 8
