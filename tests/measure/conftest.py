import pytest

from bench import Bench, some_beats
from measure.rigging import every_format, run


@pytest.fixture(autouse=True)
def no_history(request, monkeypatch):
    """Recording the grid is a third of a small run's time, and tests/life is about that."""
    if not request.node.get_closest_marker("with_history"):
        monkeypatch.setattr("scenegrid.scoring.history.record_history", lambda event: None)


@pytest.fixture
def six(tmp_path):
    """Every wire format on one beat: six passages and thirty verdicts."""
    return Bench(tmp_path / "six", every_format(), some_beats(1))


@pytest.fixture(scope="session")
def six_cells(tmp_path_factory):
    """The grid of `six` when nothing goes wrong."""
    bench = Bench(tmp_path_factory.mktemp("six"), every_format(), some_beats(1))
    run(bench)
    assert bench.cells()["ollama-1", "literary"]["n"] == 5
    return bench.cells()


@pytest.fixture(scope="session")
def bench_cells(tmp_path_factory):
    """The grid of `bench` when nothing goes wrong."""
    bench = Bench(tmp_path_factory.mktemp("three"))
    run(bench)
    assert bench.cells()["alder-1", "literary"]["n"] == 6
    return bench.cells()
