"""What a model's own page shows, from profiles.sql."""

from collections import defaultdict

from scenegrid.ledger.database import Row
from scenegrid.ledger.read import Ledger
from scenegrid.scoring.comparison import RowName, figure_of
from scenegrid.scoring.drafts import Drafts
from scenegrid.scoring.history import State
from scenegrid.scoring.phrases import pet_phrases
from scenegrid.scoring.snapshot import Profile

_MEASURED = """
    SELECT writer_id, track, model, source, version, cost_per_word, best, median, worst
    FROM writers LEFT JOIN costs USING (writer_id) LEFT JOIN showpieces USING (writer_id)
    WHERE coalesce(track = 'main', true) AND NOT variant ORDER BY writer_id"""


def profiles(ledger: Ledger, drafts: Drafts, states: list[State]) -> list[Profile]:
    willingness, lapses, examples = (
        ledger.grouped(f"FROM {view}", by="writer_id")
        for view in ("willingness", "lapses", "examples")
    )
    briefs = {scene.beat.id: scene.writer_prompt for scene in ledger.definition.scenes}
    phrases, readings = pet_phrases(drafts.firsts, briefs), _readings(states)
    found = []
    for row in ledger.rows(_MEASURED):
        writer, version = row.pop("writer_id"), row.pop("version")
        if not (past := readings.get((row.pop("track"), row["source"], row["model"]))):
            continue
        row |= {name: drafts.by_id.get(row[name]) for name in ("best", "median", "worst")}
        row |= {"leaks": None, "omissions": None}
        row |= {lapse.pop("lapse"): lapse for lapse in lapses[writer]}
        row["willingness"] = willingness[writer]
        row["phrases"] = phrases.get((row["source"], row["model"]), [])
        row["examples"] = {example["axis"]: example["beat"] for example in examples[writer]}
        row["history"] = [
            {"version": name, "current": name == version, "readings": past.get(name, [])}
            for name in dict.fromkeys([version, *reversed(past)])
        ]
        found.append(Profile.model_validate(row))
    return found


def _readings(states: list[State]) -> dict[RowName, dict[str, list[Row]]]:
    """For each row and version, its figures after each event that brought it observations."""
    readings: dict[RowName, dict[str, list[Row]]] = defaultdict(dict)
    for state in states:
        rows: dict[tuple[RowName, str], Row] = {}
        for cell in state.cells:
            name = (cell.track, cell.source, cell.model), cell.version
            reading = rows.setdefault(name, {"time": state.time, "scores": {}, "n": {}})
            reading["scores"][cell.axis], reading["n"][cell.axis] = figure_of(cell), cell.n
        for (row, version), reading in rows.items():
            earlier = readings[row].setdefault(version, [])
            if not earlier or earlier[-1]["n"] != reading["n"]:
                earlier.append(reading)
    return readings
