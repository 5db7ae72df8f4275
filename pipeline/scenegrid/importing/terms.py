"""What the user says about a file: whose ratings it holds, on what scale and on which axes."""

from dataclasses import dataclass

from scenegrid import limits
from scenegrid.definition import Benchmark
from scenegrid.errors import UserError
from scenegrid.importing.sheet import quoted
from scenegrid.ledger.database import Database


@dataclass(frozen=True)
class Terms:
    source: str
    scale: tuple[float, float] | None = None
    """None where the user didn't say: 0 to 100."""
    axes: tuple[tuple[str, str], ...] = ()
    """Their name for an axis, and ours."""
    skip_invalid: bool = False


def put_terms(database: Database, terms: Terms, benchmark: Benchmark) -> None:
    """Check the terms, and make the tables `terms` and `mapped_axes` of them."""
    for option, name in [("--source", terms.source), *(("--axis", name) for name, _ in terms.axes)]:
        if not (0 < len(name.strip()) <= limits.NAME_CHARACTERS and name.isprintable()):
            raise UserError(
                f"{option} needs a name of 1 to {limits.NAME_CHARACTERS} visible characters."
            )
    ids = [axis.id for axis in benchmark.axes]
    for _, ours in terms.axes:
        if ours.lower() not in ids:
            raise UserError(f"--axis: {quoted(ours)} is not one of our axes: {', '.join(ids)}.")
    low, high = terms.scale or (0, 100)
    database.put(
        "terms",
        "source VARCHAR, low DOUBLE, high DOUBLE, "
        "name_characters INTEGER, passage_characters INTEGER",
        [(terms.source.strip(), low, high, limits.NAME_CHARACTERS, limits.PASSAGE_CHARACTERS)],
    )
    database.put(
        "mapped_axes",
        "theirs VARCHAR, axis VARCHAR",
        [(theirs, ours.lower()) for theirs, ours in terms.axes],
    )
