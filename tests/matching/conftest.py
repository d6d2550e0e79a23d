import pytest
from figures import FIGURES

from hovw_core import Index, describe


@pytest.fixture(scope="session")
def figure_records():
    return {name: describe(draw()) | {"id": name} for name, draw in FIGURES.items()}


@pytest.fixture(scope="session")
def figure_index(tmp_path_factory, figure_records):
    with Index.build(
        tmp_path_factory.mktemp("figures") / "index", figure_records.values()
    ) as index:
        yield index
