"""The passages that the site shows, with their verdicts."""

from collections import defaultdict

from scenegrid.scoring.snapshot import BeatPage, Draft
from scenegrid.scoring.tally import Tally

_NAMES = ("kind", "run", "call", "source", "model", "version", "beat", "draft", "text", "note")
_FIELDS = dict.fromkeys(_NAMES, "VARCHAR") | dict.fromkeys(("missing", "leaks"), "VARCHAR[]")


class Drafts:
    """Adds the tables of drafts.sql to the tally."""

    def __init__(self, tally: Tally) -> None:
        self._scenes = tally.definition.scenes
        tally.execute(f"""
            CREATE TABLE wording AS
            SELECT * REPLACE (if(kind = 'verdict', NULL, text) AS text) FROM {tally.scan(_FIELDS)}
            WHERE kind IN ('passage', 'verdict', 'rating') AND text IS NOT NULL""")
        tally.script(__package__, "drafts.sql")
        self.by_id = {
            row.pop("passage_id"): Draft.model_validate(row)
            for row in tally.rows("FROM shown_drafts")
        }
        firsts = tally.rows("SELECT passage_id FROM first_drafts ORDER BY source, beat, writer_id")
        self.firsts = [self.by_id[row["passage_id"]] for row in firsts]

    def beat_pages(self) -> list[BeatPage]:
        drafts: defaultdict[tuple[str | None, str], list[Draft]] = defaultdict(list)
        for draft in self.firsts:
            drafts[draft.source, draft.beat].append(draft)
        ours = [
            BeatPage(
                id=scene.beat.id,
                source=None,
                brief=scene.beat,
                writer_prompt=scene.writer_prompt,
                drafts=drafts.get((None, scene.beat.id), []),
            )
            for scene in self._scenes
        ]
        return ours + [
            BeatPage(id=beat, source=source, brief=None, writer_prompt=None, drafts=found)
            for (source, beat), found in drafts.items()
            if source is not None
        ]
