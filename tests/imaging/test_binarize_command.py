import base64
import io
import json

import numpy as np
import pytest
from PIL import Image
from sketches import KEY_COUNTS, counts, key, saved

from hovw_core.imaging.masks import write_masks
from hovw_core.records.runs import decode_layer


@pytest.fixture
def logo(tmp_path):
    path = tmp_path / "in" / "key.png"
    path.parent.mkdir()
    path.write_bytes(saved(key()))
    return path


def test_a_record_holds_the_mask_and_a_thumbnail(invoke, logo):
    record = json.loads(invoke("hovw-binarize", logo).stdout)
    assert (record["id"], record["stage"], record["preset"]) == (str(logo), "binarize", "default")
    assert (record["size"], record["light"]) == ([400, 400], False)
    assert counts(decode_layer(record["layers"][0])) == KEY_COUNTS
    thumbnail = Image.open(io.BytesIO(base64.b64decode(record["thumbnail"])))
    assert list(thumbnail.size) == record["layers"][0]["size"]


def test_the_paper_preset_with_a_region_and_no_thumbnail(invoke, logo):
    options = ("--preset", "paper", "--no-thumbnails", "--region", "260,250,900,900")
    record = json.loads(invoke("hovw-binarize", *options, logo).stdout)
    [layer] = record["layers"]
    assert (record["crop"], layer["size"]) == ([260, 250, 140, 150], [140, 150])
    assert counts(decode_layer(layer)) == (1, 0)
    assert "thumbnail" not in record


@pytest.mark.parametrize("region", ["1,2,3", "a,b,c,d", "0,0,0,9", "-1,0,9,9", "0,0,inf,9", ""])
def test_a_malformed_region_is_a_usage_error(invoke, logo, region):
    assert "region" in invoke("hovw-binarize", f"--region={region}", logo, status=2).stderr


def test_a_bad_image_gets_one_line_and_the_rest_go_on(run, logo):
    (logo.parent / "cut.png").write_bytes(logo.read_bytes()[:900])
    (logo.parent / "cut.tif").write_bytes(saved(key(), "TIFF", compression="tiff_lzw")[:-30])
    result = run("hovw-binarize", logo.parent, status=1)
    assert [json.loads(line)["id"] for line in result.stdout.splitlines()] == [str(logo)]
    first, second = result.stderr.decode().splitlines()
    assert "cut.png: the PNG file is damaged or truncated" in first
    assert "cut.tif: the TIFF file is damaged or truncated" in second


def test_metadata_reaches_the_record(invoke, logo, tmp_path):
    table = tmp_path / "owners.csv"
    table.write_text("file,owner\nkey.png,Acme\n")
    record = json.loads(invoke("hovw-binarize", "--metadata", table, logo).stdout)
    assert record["meta"]["owner"] == "Acme"


def test_a_finished_record_is_refused(invoke, logo):
    line = invoke("hovw-binarize", logo).stdout
    assert "give this command images" in invoke("hovw-binarize", input=line, status=1).stderr


def test_masks_are_written_and_stay_in_their_folder(invoke, logo, tmp_path):
    folder = tmp_path / "masks"
    record = json.loads(invoke("hovw-binarize", "--masks", folder, logo).stdout)
    [path] = folder.glob("key-*.ink.png")
    assert ((np.asarray(Image.open(path)) == 0) == decode_layer(record["layers"][0])).all()

    names = ["../../key.png", "/key.png", "KEY.png", "..", "a\nb", "\u5546" * 300]
    for name in names:
        write_masks(record | {"id": name}, folder)
    assert len(list(folder.glob("*.ink.png"))) == len(names) + 1
    assert {path.parent for path in tmp_path.rglob("*.png")} == {folder, logo.parent}


def test_masks_are_not_written_where_they_would_be_read(invoke, logo):
    invoke("hovw-binarize", "--masks", logo.parent / "masks", logo.parent, status=2)
    assert list(logo.parent.iterdir()) == [logo]
