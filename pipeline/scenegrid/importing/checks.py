"""What stops an import, each named by its line."""

from scenegrid.errors import UserError
from scenegrid.importing.report import Invalid, listed, unmapped_axes
from scenegrid.importing.sheet import Sheet, quoted
from scenegrid.ledger.database import Database, Row

_PASSAGE = "model, version, beat, draft"
_OBSERVATION = f"{_PASSAGE}, judge, axis"


def require_one_meaning_per_axis(database: Database) -> None:
    for twice in database.rows("""
        SELECT min(theirs) AS name FROM mapped_axes
        GROUP BY axis_key(theirs) HAVING count(DISTINCT axis) > 1"""):
        raise UserError(f"--axis maps {quoted(twice['name'])} to two axes. Choose one.")


def first_invalid(database: Database, sheet: Sheet) -> Invalid | None:
    count, row = database.value("SELECT (count(*), min(row)) FROM rows WHERE outcome = 'invalid'")
    if not count:
        return None
    fault = database.value("SELECT fault FROM read_rows WHERE row = ?", row)
    parts = (fault["field"], fault["typed"] and quoted(fault["typed"]), fault["problem"])
    return Invalid(count, f"line {sheet.lines(row)[0]}: {' '.join(filter(None, parts))}.")


def require_ratings(database: Database, sheet: Sheet, invalid: Invalid | None) -> None:
    if database.value("SELECT count(*) FROM ratings"):
        return
    if invalid:
        raise sheet.error(f"has no usable rating. The first invalid row is on {invalid.first}")
    if axes := unmapped_axes(database):
        ours = ", ".join(database.value("SELECT list(axis ORDER BY axis_id) FROM axes"))
        raise sheet.error(
            f"has no score on any of our axes ({ours}).\n"
            f"It has {listed(list(map(quoted, axes)))}. Map each with --axis THEIRS=OURS."
        )
    if database.value("SELECT count(*) FROM rows WHERE outcome = 'empty'"):
        raise sheet.error("has no usable rating: every score is empty.")
    raise sheet.error("has no ratings: there are no rows below its header.")


def require_scores_out_of_100(database: Database, sheet: Sheet) -> None:
    """With --scale forgotten, marks out of 5 or 10 would pass for dreadful ones out of 100."""
    for scores in database.rows("""
        SELECT min(score) AS low, max(score) AS high FROM taken
        HAVING count(*) >= 20 AND low < high AND high <= 10"""):
        raise sheet.error(
            f"has scores from {scores['low']:g} to {scores['high']:g} only. "
            "Give their scale, as in --scale 1:5, or confirm it with --scale 0:100."
        )


def require_consistency(database: Database, sheet: Sheet) -> None:
    for check in (_two_makers, _two_scores, _rescored, _two_texts):
        if problem := check(database, sheet):
            raise sheet.error(problem)


def _two_makers(database: Database, sheet: Sheet) -> str | None:
    for pair in database.rows("""
        SELECT one, other FROM makers AS one JOIN makers AS other
            ON lower(one.name) = lower(other.name)
        WHERE (one.name <> other.name OR one.provider <> other.provider)
            AND coalesce(other.row, -1) <= one.row
        ORDER BY one.row, other.row, other.run, one.name, one.provider LIMIT 1"""):
        one, other = pair["one"], pair["other"]
        here = f"line {sheet.lines(one['row'])[0]}"
        there = f"import {other['run']}" if other["run"] else f"line {sheet.lines(other['row'])[0]}"
        if one["provider"] == other["provider"]:
            return (
                f"{here} has {quoted(one['name'])}, but {there} has {quoted(other['name'])}. "
                "Spell a model's name one way, or give two models clearly different names."
            )
        return (
            f"{here} gives {quoted(one['name'])} the provider {quoted(one['provider'])}, but "
            f"{there} gives it {quoted(other['provider'])}. Name its maker throughout."
        )
    return None


def _two_scores(database: Database, sheet: Sheet) -> str | None:
    # Sorted scores put two for one axis side by side.
    doubled = """
        FROM ratings
        WHERE list_bool_or(list_transform(scores, lambda entry, n: entry.key = scores[n + 1].key))
        ORDER BY row LIMIT 1"""
    if not database.rows(doubled):
        return None
    (clash,) = database.rows(f"""
        SELECT {_OBSERVATION}, one.row AS first, other.row AS second
        FROM (FROM taken SEMI JOIN ({doubled}) USING ({_PASSAGE}, judge)
            QUALIFY row = min(row) OVER (PARTITION BY axis)) AS one
        JOIN taken AS other USING ({_OBSERVATION})
        WHERE one.score <> other.score ORDER BY second LIMIT 1""")
    first, second = sheet.lines(clash["first"], clash["second"])
    return (
        f"line {first} and line {second} give different scores for {_observation(clash)}.\n"
        "Remove one, or tell two passages apart in the draft column."
    )


def _rescored(database: Database, sheet: Sheet) -> str | None:
    for clash in database.rows(f"""
        SELECT {_OBSERVATION}, run, row
        FROM (FROM repeated WHERE score <> earlier_score) JOIN taken USING ({_OBSERVATION})
        ORDER BY row LIMIT 1"""):
        return (
            f"line {sheet.lines(clash['row'])[0]} and import {clash['run']} give different "
            f"scores for {_observation(clash)}.\n"
            "Check --scale and --axis. To replace that import, `scenegrid retract` it first."
        )
    return None


def _two_texts(database: Database, sheet: Sheet) -> str | None:
    for clash in database.rows(f"""
        SELECT {_PASSAGE}, min(row, 2) AS rows FROM given_texts
        GROUP BY ALL HAVING count(*) > 1 ORDER BY rows LIMIT 1"""):
        first, second = sheet.lines(*clash["rows"])
        return (
            f"line {first} and line {second} give different texts for {_passage(clash)}.\n"
            "Make them the same, or tell two passages apart in the draft column."
        )
    return None


def _passage(row: Row) -> str:
    return f"{quoted(row['model'])} on beat {quoted(row['beat'])}"


def _observation(row: Row) -> str:
    return f"{_passage(row)}, rated for {row['axis']} by {quoted(row['judge'])}"
