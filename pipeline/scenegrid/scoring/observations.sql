-- From the records that stand (ledger/standing.sql) to one row for each observation.
-- Names become small numbers here; an axis's is its `place`. The source '' means our own beats.

-- Sums of DOUBLE depend on the order of the rows, and so on the threads. These don't.
CREATE MACRO total(x) AS sum(x::DECIMAL(18, 9))::DOUBLE;
CREATE MACRO large_total(x) AS sum(x::DECIMAL(38, 9))::DOUBLE;

-- Gathers a group's figures under their axes, in the axes' order.
CREATE MACRO by_axis(name, number, figure) AS
map(list(name ORDER BY number), list(figure ORDER BY number));

-- Each run, import and retraction, in the order in which they ended.
CREATE TABLE steps AS
SELECT
    row_number() OVER (ORDER BY max(time), run)::INTEGER AS step, run, max(time) AS time,
    coalesce(max(kind) FILTER (kind IN ('import', 'retraction')), 'run') AS event
FROM records GROUP BY run;

-- An import that was cut short has no `import` record, and counts for nothing.
CREATE VIEW imported AS
SELECT
    records.rowid AS record, source, model, lower(provider) AS provider, version, beat, draft,
    judge, lower(judge_provider) AS judge_provider, words, scores, run, step,
    coalesce(date, records.time) AS time, records.time AS filed
FROM records JOIN steps USING (run)
WHERE kind = 'rating' AND NOT retracted AND event = 'import';

-- When each version of a writer became the current one, or had its newest imported row. Of rows
-- with the same date, an import files the last one latest.
CREATE TABLE adoptions AS
SELECT
    '' AS source, model, name, provider, version, verified,
    versions.time, versions.time AS filed, step
FROM versions JOIN roster USING (model) JOIN steps USING (run) WHERE writes
UNION ALL
SELECT source, model, model, provider, version, false, max(time), max(filed), step
FROM imported GROUP BY ALL;

CREATE TABLE sources AS
SELECT row_number() OVER (ORDER BY source)::INTEGER AS source_id, source
FROM (SELECT source FROM adoptions UNION SELECT '');

-- One version of one model.
CREATE TABLE writers AS
SELECT
    row_number() OVER (ORDER BY source, model, version)::INTEGER AS writer_id,
    source_id, source, model, version,
    min(name) AS name, min(provider) AS provider, arg_max(verified, (time, verified)) AS verified
FROM adoptions JOIN sources USING (source)
GROUP BY source_id, source, model, version;

CREATE MACRO writers_after(last_step) AS TABLE
SELECT arg_max(writer_id, (time, filed, version)) AS writer_id
FROM adoptions JOIN writers USING (source, model, version)
WHERE step <= last_step
GROUP BY source, model;

CREATE VIEW current_writers AS
FROM writers SEMI JOIN writers_after((SELECT max(step) FROM steps)) USING (writer_id);

-- The roster has the last word on who made a model. For one that has left it, that word is in its
-- newest call, so that removing a judge doesn't undo a correction.
CREATE VIEW called_models AS
SELECT
    model, coalesce(roster.name, model) AS name,
    coalesce(roster.provider, lower(calls.provider)) AS provider
FROM (
    SELECT model, provider, max(time) AS time FROM records WHERE call IS NOT NULL GROUP BY ALL
) AS calls
LEFT JOIN roster USING (model)
QUALIFY row_number() OVER (PARTITION BY model ORDER BY time DESC, calls.provider) = 1;

-- One version of one judge, which has a leniency of its own.
CREATE TABLE judges AS
SELECT row_number() OVER (ORDER BY source, judge, judge_version)::INTEGER AS judge_id, *
FROM (
    SELECT '' AS source, judge, judge_version, name AS judge_name, provider AS judge_provider
    FROM (SELECT DISTINCT judge, judge_version FROM judgements) JOIN called_models ON judge = model
    UNION ALL
    SELECT source, judge, '', judge, min(judge_provider) FROM imported GROUP BY source, judge
);

-- Our passages and the imported ones, as one list. Its rowid is the passage_id. `refused` is the
-- provider's own signal; rated_works adds the judges' view.
CREATE TABLE works AS
SELECT
    writer_id, source_id, writers.provider, beat, round::VARCHAR AS draft, passage, call, words,
    lead, adult, panel, outcome = 'declined' AS refused, passages.time, step
FROM passages JOIN writers USING (model, version) JOIN steps USING (run)
WHERE source = ''
UNION ALL BY NAME
SELECT
    writer_id, source_id, writers.provider, beat, draft, max(words) AS words,
    false AS adult, false AS refused
FROM imported JOIN writers USING (source, model, version)
GROUP BY ALL;

-- One judge's view of one passage.
CREATE TABLE ratings AS
SELECT
    works.rowid::INTEGER AS passage_id, writer_id, source_id, judge_id, record, position,
    attempt = 'declined' AS says_declined, attempt = 'softened' AS says_softened,
    judge_provider = works.provider AS own_provider, verdicts.time, steps.step
FROM verdicts
JOIN works USING (passage)
JOIN judges USING (judge, judge_version)
JOIN steps USING (run)
WHERE judges.source = ''
UNION ALL
SELECT
    works.rowid, writer_id, works.source_id, judge_id, record, NULL, false, false,
    imported.judge_provider = imported.provider OR judges.judge_provider = works.provider,
    imported.time, imported.step
FROM imported
JOIN writers USING (source, model, version)
JOIN works USING (writer_id, beat, draft)
JOIN judges USING (source, judge);

CREATE TABLE votes AS
SELECT
    passage_id, count(*) AS verdicts,
    count_if(says_declined) AS declined, count_if(says_softened) AS softened
FROM ratings WHERE NOT own_provider GROUP BY passage_id;

-- The passages that have a bearing on the grid. A writer declines by its provider's signal, or
-- when more than half of the verdicts say so.
CREATE VIEW rated_works AS
SELECT
    works.rowid::INTEGER AS passage_id, works.*, coalesce(verdicts, 0) AS verdicts,
    CASE
        WHEN refused OR 2 * declined > verdicts THEN 'declined'
        WHEN 2 * (softened + declined) > verdicts THEN 'softened'
        ELSE 'written'
    END AS attempt
FROM works LEFT JOIN votes ON votes.passage_id = works.rowid
WHERE refused OR verdicts > 0;

-- A decline by vote dates from the step since which its majority has held. A later judge who
-- agrees adds no observation, and must not move the zeros out of the past.
CREATE TABLE declines AS
WITH declined AS (FROM rated_works WHERE attempt = 'declined'),
majorities AS (
    SELECT
        passage_id, step, max(time) AS time,
        sum(sum(if(says_declined, 1, -1))) OVER (PARTITION BY passage_id ORDER BY step) AS majority
    FROM ratings SEMI JOIN (FROM declined WHERE NOT refused) USING (passage_id)
    WHERE NOT own_provider GROUP BY passage_id, step
),
held AS (
    FROM majorities QUALIFY min(majority) OVER (PARTITION BY passage_id ORDER BY step DESC) > 0
)
SELECT
    passage_id, passage, writer_id, source_id, lead, panel,
    coalesce(held.time, declined.time) AS time, coalesce(held.step, declined.step) AS step
FROM declined LEFT JOIN held USING (passage_id)
QUALIFY row_number() OVER (PARTITION BY passage_id ORDER BY held.step) = 1;

CREATE TABLE observations AS
WITH standing AS (
    SELECT
        passage_id, writer_id, source_id, judge_id, own_provider, ratings.time, step,
        unnest(map_keys(scores)) AS axis, unnest(map_values(scores)) AS score
    FROM records JOIN ratings ON record = records.rowid
    WHERE NOT says_declined AND passage_id NOT IN (SELECT passage_id FROM declines)
)
SELECT * EXCLUDE (axis, craft, explicit) REPLACE (score::DECIMAL(12, 9) AS score)
FROM standing JOIN axes USING (axis)
UNION ALL BY NAME
-- A decline is a zero on the lead axis for each judge who was eligible. No judge gave it.
SELECT
    passage_id, writer_id, source_id, false AS own_provider, time, step, place,
    unnest(repeat([0], panel)) AS score
FROM declines JOIN axes ON axis = lead;

-- An observation that two imports hold counts once: the first. Only imports have no position.
DELETE FROM observations WHERE rowid IN (
    SELECT rowid FROM observations
    SEMI JOIN (
        SELECT passage_id, judge_id FROM ratings WHERE position IS NULL
        GROUP BY ALL HAVING count(*) > 1
    ) USING (passage_id, judge_id)
    QUALIFY row_number() OVER (
        PARTITION BY passage_id, judge_id, place ORDER BY step, score, time
    ) > 1
);

-- No judge's rating of its own provider's work counts, wherever it came from.
CREATE TABLE dropped AS
SELECT source_id, count(*) AS dropped
FROM observations SEMI JOIN current_writers USING (writer_id)
WHERE own_provider GROUP BY source_id;

DELETE FROM observations WHERE own_provider;

-- The observations in the grid, as it stood after the step in the variable `step`.
CREATE VIEW counted AS
FROM observations SEMI JOIN writers_after(getvariable('step')) USING (writer_id)
WHERE step <= getvariable('step');
