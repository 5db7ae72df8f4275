"""What a model's own page shows, from profiles.sql."""

from scenegrid.scoring.drafts import Drafts
from scenegrid.scoring.phrases import pet_phrases
from scenegrid.scoring.snapshot import Profile
from scenegrid.scoring.tally import Tally

_MEASURED = """
    SELECT writer_id, model, nullif(source, '') AS source, cost_per_word, best, median, worst
    FROM current_writers LEFT JOIN costs USING (writer_id) LEFT JOIN showpieces USING (writer_id)
    WHERE (source, model) IN (
        SELECT (source, model) FROM writers SEMI JOIN observations USING (writer_id))
    ORDER BY writer_id"""


def profiles(tally: Tally, drafts: Drafts) -> list[Profile]:
    tally.script(__package__, "profiles.sql")
    willingness, lapses, examples, readings, lineages = (
        tally.grouped(f"FROM {view}", by="writer_id")
        for view in ("willingness", "lapses", "examples", "readings", "lineages")
    )
    briefs = {scene.beat.id: scene.writer_prompt for scene in tally.definition.scenes}
    phrases = pet_phrases(drafts.firsts, briefs)
    found = []
    for row in tally.rows(_MEASURED):
        writer = row.pop("writer_id")
        row |= {name: drafts.by_id.get(row[name]) for name in ("best", "median", "worst")}
        row |= {"leaks": None, "omissions": None}
        row |= {lapse.pop("lapse"): lapse for lapse in lapses[writer]}
        row["willingness"] = willingness[writer]
        row["phrases"] = phrases.get((row["source"], row["model"]), [])
        row["examples"] = {example["axis"]: example["beat"] for example in examples[writer]}
        row["history"] = [
            {
                "version": past["version"],
                "current": past["version_id"] == writer,
                "readings": readings[past["version_id"]],
            }
            for past in lineages[writer]
        ]
        found.append(Profile.model_validate(row))
    return found
