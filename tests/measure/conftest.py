import pytest

from bench import Bench, some_beats
from measure.rigging import every_format, run


@pytest.fixture(autouse=True)
def _without_history(no_history):
    pass


@pytest.fixture
def six(tmp_path):
    """Every wire format on one beat: six passages and thirty verdicts."""
    return Bench(tmp_path / "six", every_format(), some_beats(1))


@pytest.fixture(scope="session")
def six_cells(tmp_path_factory):
    """The grid of `six` when nothing goes wrong."""
    bench = Bench(tmp_path_factory.mktemp("six"), every_format(), some_beats(1))
    run(bench)
    cells = bench.cells()
    assert cells["ollama-1", "literary"]["n"] == 5
    return cells


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("three"))
    run(bench)
    return bench


@pytest.fixture
def measured(first_run, tmp_path):
    """`bench` after one run in which nothing went wrong."""
    return first_run.copied(tmp_path / "measured")


@pytest.fixture(scope="session")
def bench_cells(first_run):
    """The grid of `measured`."""
    cells = first_run.cells()
    assert cells["alder-1", "literary"]["n"] == 6
    return cells
