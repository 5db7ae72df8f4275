"""The evidence on each source's judges, from audits.sql."""

from scenegrid.ledger.database import Row
from scenegrid.scoring.controls import Sitting, flags, sittings_by_judge
from scenegrid.scoring.grid import Audit
from scenegrid.scoring.slopes import slope
from scenegrid.scoring.tally import Tally

_SOURCES = """
    SELECT source_id, nullif(source, '') AS source, coalesce(dropped, 0) AS dropped
    FROM sources LEFT JOIN dropped USING (source_id)
    WHERE source_id IN (SELECT source_id FROM cells) OR source IN (SELECT source FROM judges)
    ORDER BY source_id"""
_PAIRINGS = """
    SELECT source_id, judge_provider, writer_provider, sum(n) AS observations
    FROM pairings GROUP BY ALL ORDER BY ALL"""
_UNLEVELLED = "SELECT source_id, axis FROM unlevelled JOIN axes USING (place) ORDER BY place"


def audit_judges(tally: Tally) -> list[Audit]:
    tally.script(__package__, "audits.sql")
    pairings, unlevelled = (tally.grouped(sql, by="source_id") for sql in (_PAIRINGS, _UNLEVELLED))
    judges, shifts, lengths, agreement = (
        tally.grouped(f"FROM {view}", by="source_id")
        for view in ("judge_reports", "shifts", "lengths", "agreement")
    )
    sittings = sittings_by_judge(tally)
    audits = []
    for row in tally.rows(_SOURCES):
        source = row.pop("source_id")
        ours = sittings if row["source"] is None else {}
        own = (p for p in pairings[source] if p["judge_provider"] == p["writer_provider"])
        row |= {
            "own_provider": sum(pairing["observations"] for pairing in own),
            "pairings": pairings[source],
            "judges": [_with_controls(j, ours.get(j["judge"], [])) for j in judges[source]],
            "shifts": shifts[source],
            "unlevelled_axes": [axis["axis"] for axis in unlevelled[source]],
            "lengths": lengths[source],
            "length_slope": slope(tally, "length_points", source),
            "position_slope": slope(tally, "position_points", source),
            "agreement": agreement[source],
        }
        audits.append(Audit.model_validate(row))
    return audits


def _with_controls(judge: Row, sittings: list[Sitting]) -> Row:
    own = [sitting for sitting in sittings if sitting.version == judge["version"]]
    return judge | {
        "controls": own[-1].by_kind() if own else [],
        "control_rounds": [sitting.summary() for sitting in own],
        "flags": flags(sittings[: sittings.index(own[-1]) + 1]) if own else [],
    }
