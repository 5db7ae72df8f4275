"""The passages that the site shows, with their verdicts."""

from collections import defaultdict

from scenegrid.definition import MAIN_TRACK
from scenegrid.ledger.read import Ledger
from scenegrid.scoring.snapshot import BeatPage, Draft

_OF_A_TRACK = """
    SELECT list(passage_id) FROM shown_passages JOIN sections USING (section_id)
    WHERE track = ? AND coalesce(beat = ?, true) AND coalesce(round = ?, true)"""


def drafts_of(
    ledger: Ledger, track: str, beat: str | None = None, round: int | None = None
) -> list[Draft]:
    """By beat, round and writer, variants included. One call for a track is quicker than many."""
    return list(drafts_by_id(ledger, ledger.value(_OF_A_TRACK, track, beat, round)).values())


def drafts_by_id(ledger: Ledger, passages: list[int] | None) -> dict[int, Draft]:
    rows = ledger.rows("FROM drafts_among(?::INTEGER[])", passages or [])
    return {row["passage_id"]: Draft.model_validate_json(row["draft"]) for row in rows}


class Drafts:
    def __init__(self, ledger: Ledger) -> None:
        self._scenes = [s for s in ledger.definition.scenes if s.track.id == MAIN_TRACK]
        self.by_id = {
            row.pop("passage_id"): Draft.model_validate(row)
            for row in ledger.rows("FROM shown_drafts")
        }
        firsts = ledger.rows(
            "SELECT passage_id FROM first_drafts ORDER BY source NULLS FIRST, beat, writer_id"
        )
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
