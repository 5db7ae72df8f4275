-- The file's usable rows as ratings, what contradicts itself in them, and the ledger's new lines.

-- To free its memory.
DROP TABLE cells;

CREATE VIEW taken AS FROM rows WHERE outcome = 'taken';

CREATE TABLE ratings AS
SELECT
    model, provider, version, beat, draft, judge, judge_provider,
    min(row) AS row, max(row) AS last_row, count(*) AS rows,
    -- A row with no date is as new as the import.
    if(count(date) = count(*), max(date), NULL) AS date,
    list_sort(list_distinct(list({'key': axis, 'value': score}))) AS scores
FROM taken
GROUP BY ALL;

CREATE VIEW observations AS
SELECT * EXCLUDE (scores, entry), entry.key AS axis, entry.value AS score
FROM (SELECT *, unnest(scores) AS entry FROM ratings);

CREATE VIEW source_ratings AS
SELECT records.* FROM records SEMI JOIN terms USING (source) WHERE kind = 'rating';

CREATE VIEW earlier AS
FROM source_ratings
WHERE NOT retracted AND run IN (SELECT run FROM records WHERE kind = 'import');

CREATE VIEW earlier_observations AS
SELECT
    model, version, beat, draft, judge, run,
    unnest(map_keys(scores)) AS axis, unnest(map_values(scores)) AS score
FROM earlier;

-- The observations that an earlier import holds too.
CREATE TABLE repeated AS
SELECT
    model, version, beat, draft, judge, axis, observations.score,
    arg_min(earlier.score, earlier.run) AS earlier_score, min(earlier.run) AS run
FROM observations
JOIN earlier_observations AS earlier USING (model, version, beat, draft, judge, axis)
GROUP BY ALL;

-- Where each writer or judge first appears with each provider: a row, or an earlier import.
CREATE TABLE makers AS
SELECT name, provider, min(row) AS row, run
FROM (
    SELECT model AS name, provider, row, NULL AS run FROM ratings
    UNION ALL SELECT judge, judge_provider, row, NULL FROM ratings
    UNION ALL SELECT model, provider, NULL, run FROM earlier
    UNION ALL SELECT judge, judge_provider, NULL, run FROM earlier
)
GROUP BY ALL;

-- A row that is skipped can still give the text of a passage that other rows rate.
CREATE TABLE given_texts AS
SELECT model, version, beat, draft, wording, arg_min(id, row) AS id, min(row) AS row
FROM rows JOIN their_texts ON their_texts.id = rows.text
SEMI JOIN ratings USING (model, version, beat, draft)
WHERE outcome <> 'invalid' AND characters <= (SELECT passage_characters FROM terms)
GROUP BY ALL;

CREATE TABLE adult_beats AS
SELECT beat FROM rows WHERE adult
UNION
SELECT beat FROM source_ratings
WHERE list_has_any(map_keys(scores), (SELECT list(axis) FROM axes WHERE adult_axis));

CREATE TABLE texts AS
WITH keepers AS (
    -- The rating that holds the text is one that scoring keeps, if there is any.
    SELECT model, version, beat, draft, arg_min(row, (provider = judge_provider, row)) AS keeper
    FROM ratings SEMI JOIN given_texts USING (model, version, beat, draft)
    GROUP BY ALL
)
SELECT
    model, version, beat, draft, text, keeper,
    len(regexp_extract_all(text, '[^\s\pZ]+')) AS words,
    -- By text, not by passage: the same prose may be filed under two names.
    given_texts.wording IN (
        SELECT wording FROM given_texts SEMI JOIN adult_beats USING (beat)
        UNION ALL
        SELECT wording FROM rows JOIN their_texts ON their_texts.id = rows.text WHERE adult
    ) AS withheld
FROM given_texts JOIN their_texts USING (id) JOIN keepers USING (model, version, beat, draft);

-- Where dates can't say which version is newest, the file's order does. The order of ledger lines
-- means nothing, so each older version is stamped a microsecond earlier.
CREATE TABLE version_times AS
SELECT
    model, version,
    row_number() OVER (
        PARTITION BY model ORDER BY max(coalesce(date, 'infinity')) DESC, max(last_row) DESC
    ) - 1 AS newer_versions,
    strftime(getvariable('now') - to_microseconds(newer_versions), '%Y-%m-%dT%H:%M:%S.%fZ') AS time
FROM ratings
GROUP BY model, version;

-- What differs from one Rating record to the next. Fields that are NULL are left out.
CREATE VIEW rating_fields AS
SELECT
    concat(
        '"time":"', time, '","model":', to_json(model), ',"provider":', to_json(provider),
        ',"version":', to_json(version),
        ',"judge":', to_json(judge), ',"judge_provider":', to_json(judge_provider),
        ',"beat":', to_json(beat), ',"draft":', to_json(draft),
        ',"scores":', to_json(map_from_entries(scores)),
        ',"date":"' || replace(date::VARCHAR, ' ', 'T') || 'Z"',
        ',"words":' || words,
        ',"text":' || to_json(if(row = keeper AND NOT withheld, text, NULL))
    ) AS fields
FROM (
    FROM ratings
    JOIN version_times USING (model, version)
    LEFT JOIN texts USING (model, version, beat, draft)
    ORDER BY row
);
