-- The words behind the numbers.

-- makes: listed_passages
-- reads: rated_passages, writers
CREATE TABLE listed_passages AS
SELECT rated_passages.*, model, source, version
FROM rated_passages JOIN writers USING (writer_id)
WHERE coalesce(track = 'main', true) AND NOT writers.variant;

-- makes: adult_texts
-- reads: wording, scenes, records, axes
-- An imported beat is adult once any of its passages is rated on an adult axis, even by a later or
-- a retracted import, or if it is one of ours. Its texts stay hidden under any other name too.
CREATE VIEW adult_texts AS
SELECT text FROM wording
WHERE kind = 'rating' AND (
    beat IN (SELECT beat FROM scenes WHERE adult)
    OR (source, beat) IN (
        SELECT (source, beat) FROM records WHERE kind = 'rating'
            AND list_has_any(map_keys(scores), (SELECT list(axis) FROM axes WHERE adult_axis))
    )
);

-- makes: texts
-- reads: listed_passages, wording, adult_texts, imported
CREATE TABLE texts AS
SELECT passage_id, min(text) AS text
FROM (
    SELECT passage_id, text FROM listed_passages JOIN wording USING (call) WHERE NOT private
    UNION ALL
    SELECT passage_id, text
    FROM listed_passages JOIN wording USING (source, model, version, beat, draft)
    ANTI JOIN adult_texts USING (text)
    WHERE run IN (SELECT run FROM imported)
)
WHERE text <> '' GROUP BY passage_id;

-- makes: opinions
-- reads: ratings, listed_passages, judges, records, wording
CREATE TABLE opinions AS
SELECT
    passage_id, judge_id, judge_name AS judge, records.attempt,
    note, coalesce(missing, []) AS missing, coalesce(leaks, []) AS leaks
FROM (
    SELECT passage_id, judge_id, min(record) AS record FROM ratings
    WHERE NOT (own_provider OR set_aside) GROUP BY ALL
)
JOIN (SELECT passage_id, private FROM listed_passages) USING (passage_id)
JOIN judges USING (judge_id)
JOIN (SELECT rowid AS record, call, attempt FROM records) AS records USING (record)
LEFT JOIN (
    SELECT call, min(note) AS note, min(missing) AS missing, min(leaks) AS leaks
    FROM wording WHERE note IS NOT NULL GROUP BY call
) AS findings ON findings.call = records.call AND NOT private;

-- makes: numbered
-- reads: listed_passages, texts
-- Drafts are numbered from 1, and 2 comes before 10.
CREATE TABLE numbered AS
SELECT
    passage_id, writer_id, source, beat, passage_id IN (SELECT passage_id FROM texts) AS has_text,
    row_number() OVER (PARTITION BY writer_id, beat ORDER BY length(draft), draft) AS nth,
    if(source IS NULL, try_cast(draft AS INTEGER), nth) AS round
FROM listed_passages;

-- makes: first_drafts
-- reads: numbered
-- What a beat's page shows. An imported beat has a page only where there is something to read.
CREATE TABLE first_drafts AS
FROM numbered WHERE nth = 1
QUALIFY source IS NULL OR bool_or(has_text) OVER (PARTITION BY source, beat);

-- makes: showpieces
-- reads: passage_figures, axes, texts, numbered
-- Each writer's best, median and worst passage, by its mean levelled rating for craft.
CREATE TABLE showpieces AS
WITH merits AS (
    SELECT passage_id, writer_id, mean_of(coalesce(levelled, mean)) AS merit
    FROM passage_figures JOIN axes USING (axis_id) SEMI JOIN texts USING (passage_id)
    WHERE craft GROUP BY ALL
),
ordered AS (
    SELECT writer_id, list(passage_id ORDER BY merit DESC, beat, round) AS passages
    FROM merits JOIN numbered USING (passage_id, writer_id) GROUP BY writer_id
)
SELECT
    writer_id,
    passages[1] AS best, passages[(len(passages) + 1) // 2] AS median, passages[-1] AS worst
FROM ordered;

-- makes: shown, shown_drafts
-- reads: first_drafts, showpieces, passage_figures, axes, observations, opinions, listed_passages, numbered, texts
CREATE TABLE shown AS
SELECT passage_id FROM first_drafts UNION SELECT unnest([best, median, worst]) FROM showpieces;

CREATE VIEW shown_drafts AS
WITH means AS (
    SELECT passage_id, by_axis(axis, axis_id, mean) AS scores
    FROM passage_figures SEMI JOIN shown USING (passage_id) JOIN axes USING (axis_id) GROUP BY ALL
),
marks AS (
    SELECT passage_id, judge_id, by_axis(axis, axis_id, score::DOUBLE) AS scores
    FROM observations SEMI JOIN shown USING (passage_id) JOIN axes USING (axis_id)
    WHERE judge_id IS NOT NULL GROUP BY ALL
),
panels AS (
    SELECT
        passage_id,
        list({
            'judge': judge, 'attempt': coalesce(attempt, 'written'),
            'scores': coalesce(scores, map()),
            'note': nullif(note, ''), 'missing': missing, 'leaks': leaks
        } ORDER BY judge_id) AS opinions
    FROM opinions SEMI JOIN shown USING (passage_id) LEFT JOIN marks USING (passage_id, judge_id)
    GROUP BY ALL
)
SELECT
    passage_id, model, listed_passages.source AS source, listed_passages.beat, round,
    attempt, words, text, coalesce(scores, map()) AS scores, coalesce(opinions, []) AS opinions
FROM shown
JOIN listed_passages USING (passage_id)
JOIN numbered USING (passage_id)
LEFT JOIN texts USING (passage_id)
LEFT JOIN means USING (passage_id)
LEFT JOIN panels USING (passage_id);
