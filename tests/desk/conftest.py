import shutil

import pytest


@pytest.fixture(scope="package")
def built(tmp_path_factory, invoke, marks):
    """An index of the foxes and keys, with their metadata. Not to be changed."""
    folder = tmp_path_factory.mktemp("desk") / "register.idx"
    images = sorted([*marks.glob("fox-*"), *marks.glob("key-*")])
    invoke("hovw-index", "build", folder, *images, "--metadata", marks.parent / "marks.csv")
    return folder


@pytest.fixture
def index(built, tmp_path):
    return shutil.copytree(built, tmp_path / "register.idx")
