"""What each recalibration brought, replayed from the records that stand today."""

from scenegrid.scoring.snapshot import Change, RankChange
from scenegrid.scoring.tally import Tally

# Each costs one more scoring of the ledger. Retractions are listed however old they are.
_RECALIBRATIONS_LISTED = 26

_Ranks = dict[tuple[str | None, str, str], tuple[int, int]]

_STEPS = """
    SELECT
        step, run AS id, event AS kind, date_trunc('second', time) AS time,
        coalesce(added, 0) AS observations
    FROM steps
    LEFT JOIN (SELECT step, count(*) AS added FROM observations GROUP BY ALL) USING (step)
    ORDER BY step"""
_NEW_WRITERS = """
    SELECT min(step) AS step, model, nullif(source, '') AS source
    FROM observations JOIN writers USING (writer_id) GROUP BY ALL ORDER BY ALL"""
# Judges' aliases as well as writers', and imported writers whose newest row has another version.
_MOVED_ALIASES = """
    WITH named AS (
        SELECT '' AS source, model, version, versions.time, versions.time AS filed, step
        FROM versions JOIN steps USING (run)
        UNION ALL
        SELECT source, model, version, time, filed, step FROM adoptions WHERE source <> ''
    ),
    standing AS (
        SELECT DISTINCT source, model, step, arg_max(version, (time, filed, version))
            OVER (PARTITION BY source, model ORDER BY step) AS after
        FROM named
    )
    SELECT step, model, nullif(source, '') AS source, after,
        lag(after) OVER (PARTITION BY source, model ORDER BY step) AS before
    FROM standing QUALIFY before <> after ORDER BY ALL"""
_WITHDRAWALS = """
    SELECT step, target, name, version, reason
    FROM retractions JOIN steps USING (run) ORDER BY ALL"""
_RANKS = """
    SELECT nullif(source, '') AS source, model, axis, rank_best, rank_worst
    FROM ranks JOIN writers USING (writer_id) JOIN axes USING (place) ORDER BY writer_id, place"""


def list_changes(tally: Tally) -> list[Change]:
    """Newest first. It leaves the tally's cells as they stood after some earlier step."""
    new, moved, withdrawn = (
        tally.grouped(sql, by="step") for sql in (_NEW_WRITERS, _MOVED_ALIASES, _WITHDRAWALS)
    )
    steps = {row.pop("step"): row for row in tally.rows(_STEPS)}
    recalibrations = [step for step, row in steps.items() if row["observations"] or moved[step]]
    rank_changes, after = {}, _ranks(tally)
    for step in reversed(recalibrations[-_RECALIBRATIONS_LISTED:]):
        tally.score_after(step - 1)
        before = _ranks(tally)
        rank_changes[step], after = _differences(before, after), before
    return [
        Change.model_validate(
            row
            | {"new_writers": new[step], "moved_aliases": moved[step]}
            | {"rank_changes": rank_changes.get(step, []), "withdrawals": withdrawn[step]}
        )
        for step, row in reversed(steps.items())
        if step in rank_changes or withdrawn[step]
    ]


def _ranks(tally: Tally) -> _Ranks:
    return {
        (row["source"], row["model"], row["axis"]): (row["rank_best"], row["rank_worst"])
        for row in tally.rows(_RANKS)
    }


def _differences(before: _Ranks, after: _Ranks) -> list[RankChange]:
    changes = []
    for cell in after | before:
        then, now = before.get(cell), after.get(cell)
        if then != now:
            source, model, axis = cell
            changes.append(
                RankChange(source=source, model=model, axis=axis, before=then, after=now)
            )
    return changes
