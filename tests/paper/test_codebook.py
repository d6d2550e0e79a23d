import numpy as np
import pytest

from hovw_core.codebook.codebook import Codebook, fit_codebook
from hovw_core.errors import HovwError
from hovw_core.records.sampling import sample_by_id
from hovw_core.runtime import modelfile


@pytest.fixture(scope="module")
def features():
    """Three groups that differ in column 0, a constant, and noise that would swamp them raw."""
    random = np.random.default_rng(0)
    group = np.repeat([0.0, 0.01, 0.02], 50)
    return np.column_stack([group] * 8 + [np.full(150, 0.3), random.normal(0, 100, 150)])


def test_words_follow_the_standardised_features(features):
    codebook = fit_codebook(features, 3)
    words = codebook.assign(features).reshape(3, 50)
    assert sorted(words[:, 0]) == [0, 1, 2]
    assert (words == words[:, :1]).all()
    assert codebook.scale[8] == 0


def test_the_order_of_the_rows_does_not_change_a_byte(features):
    assert fit_codebook(features, 7).to_bytes() == fit_codebook(features[::-1], 7).to_bytes()


def test_few_distinct_shapes_give_fewer_words():
    codebook = fit_codebook(np.array([[0.0], [2.0]] * 5), 800)
    assert codebook.centres.tolist() == [[-1], [1]]
    assert codebook.spacing == 2
    assert fit_codebook(np.ones((4, 29)), 800).assign(np.zeros((1, 29))).tolist() == [0]


def test_a_model_file_round_trips_and_any_damage_is_noticed(features):
    codebook = fit_codebook(features, 3)
    data = codebook.to_bytes()
    assert Codebook.from_bytes(data).hash == codebook.hash
    at = data.index(codebook.centres.tobytes())
    flipped = data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
    for damaged in (b"", b"{}\n", data[:100], data[:-1], flipped):
        with pytest.raises(HovwError, match="damaged"):
            Codebook.from_bytes(damaged)


def test_other_kinds_and_later_formats_are_refused(monkeypatch):
    with pytest.raises(HovwError, match='"clusters" model'):
        Codebook.from_bytes(modelfile.save_arrays("clusters", {}))
    with monkeypatch.context() as patch:
        patch.setattr(modelfile, "FORMAT_VERSION", 2)
        later = modelfile.save_arrays("codebook", {})
    with pytest.raises(HovwError, match="upgrade"):
        Codebook.from_bytes(later)


def test_a_sample_is_spread_over_the_stream_whatever_its_order():
    items = [(f"mark {number}", number) for number in range(1000)]
    sample = sample_by_id(items, 100)
    assert sample == sample_by_id(reversed(items), 100)
    assert len(sample) == 100
    assert 400 < np.mean(sample) < 600
