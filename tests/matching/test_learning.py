import figures
import numpy as np
import orjson
import pytest

from hovw_core import describe
from hovw_core.channels.chances import Chances
from hovw_core.channels.shape import learning, training
from hovw_core.channels.shape.matcher import Matcher, Pairing
from hovw_core.channels.shape.model import Model, builtin_model
from hovw_core.channels.shape.signature import Signatures, pack
from hovw_core.channels.shape.stage import assign_words


def test_a_few_marks_give_new_words_that_an_index_can_use(invoke, marks, tmp_path):
    images = sorted(marks.glob("*-original.png"))
    records = invoke("hovw-binarize", *images).stdout_bytes
    for stage in ("hovw-shapes", "hovw-features"):
        records = invoke(stage, input=records).stdout_bytes
    model, index = tmp_path / "words.model", tmp_path / "index"
    invoke("hovw-words", "--fit", "-k", "5", "-o", model, input=records)
    fitted = Model.from_bytes(model.read_bytes())
    assert len(fitted.codebook.centres) == 5

    invoke("hovw-index", "build", index, "--model", model, *images)
    worded = invoke("hovw-words", "--model", model, input=records).stdout_bytes
    hits = invoke("hovw-search", index, "-k", "1", input=worded).stdout_bytes.splitlines()
    assert [orjson.loads(hit)["id"] for hit in hits] == list(map(str, images))
    builtin = invoke("hovw-words", input=records).stdout_bytes
    assert fitted.hash in invoke("hovw-search", index, input=builtin, status=1).stderr


def test_families_teach_projections_and_a_calibration(monkeypatch):
    monkeypatch.setattr(learning, "MIN_PAIRS", 20)
    monkeypatch.setattr(learning, "MIN_MARKS", 50)
    monkeypatch.setattr(training, "MIN_MARKS", 50)
    forms = (lambda p: p, figures.outlined, lambda p: figures.turned(p, 9))
    records = [
        describe(form(figures.blob(seed)), "features") | {"meta": {"family": seed}}
        for seed in range(40)
        for form in forms
    ]
    model = Model.from_bytes(training.learn(records, 8).to_bytes())
    assert not np.array_equal(model.grid.matrix, builtin_model().grid.matrix)
    assert training.learn(records[::-1], 8).hash == model.hash

    pictures = figures.flag(), figures.turned(figures.flag(), 130), figures.boot()
    blobs = [pack(assign_words(describe(picture, "features"), model)) for picture in pictures]
    pairing = Pairing(Matcher(model), Signatures.read(blobs[:1]), Signatures.read(blobs))
    chances = Chances(*model.chances)
    itself, turned, other = chances.of(pairing.match(np.arange(3)).distance)
    assert itself < turned < other / 3
    assert chances.of(np.array([9.0])) == pytest.approx(1)


def test_the_built_in_model_is_small():
    assert len(builtin_model().to_bytes()) < 3_000_000
