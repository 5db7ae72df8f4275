-- The words behind the numbers.

-- makes: listed_passages
-- reads: all_passages, rated_passages, writers
-- Those that wait for their judges too. An import's drafts are numbered from 1.
CREATE TABLE listed_passages AS
SELECT
    passage_id, writer_id, writers.section_id, writers.variant, source, model, version, beat, draft,
    call, private, lead, words, time, attempt IS NOT NULL AS rated,
    coalesce(attempt, if(signalled, 'declined', 'written')) AS attempt,
    if(source IS NULL, try_cast(draft AS INTEGER), row_number() OVER in_order) AS round
FROM all_passages JOIN writers USING (writer_id)
LEFT JOIN (SELECT passage_id, attempt FROM rated_passages) USING (passage_id)
WINDOW in_order AS (PARTITION BY writer_id, beat ORDER BY passage_id);

-- makes: opinions
-- reads: ratings, judges, records
CREATE TABLE opinions AS
SELECT passage_id, judge_id, judge_name AS judge, call, coalesce(attempt, 'written') AS attempt
FROM (
    SELECT passage_id, judge_id, min(record) AS record FROM ratings
    WHERE NOT (own_provider OR set_aside) GROUP BY ALL
)
JOIN judges USING (judge_id) JOIN records ON records.rowid = record;

-- makes: public_words
-- reads: reply_words, imported_words, listed_passages, opinions, scenes, records, axes, imported
-- Every word that is shown comes through here: a passage's own, or with a judge_id, a verdict's.
-- An imported beat is adult once any of its passages is rated on an adult axis, even by a later or
-- a retracted import, or if it is one of ours. Its texts stay hidden under any other name too.
CREATE TABLE public_words AS
SELECT passage_id, judge_id, text, missing, leaks
FROM reply_words JOIN (
    SELECT passage_id, NULL AS judge_id, call FROM listed_passages
    UNION ALL SELECT passage_id, judge_id, call FROM opinions
) USING (call)
ANTI JOIN (FROM listed_passages WHERE private) USING (passage_id)
UNION ALL BY NAME
SELECT passage_id, text
FROM imported_words JOIN listed_passages USING (source, model, version, beat, draft)
WHERE run IN (SELECT run FROM imported) AND text <> '' AND text NOT IN (
    SELECT text FROM imported_words WHERE text <> '' AND (
        beat IN (SELECT beat FROM scenes WHERE adult)
        OR (source, beat) IN (
            SELECT (source, beat) FROM records WHERE kind = 'rating'
                AND list_has_any(map_keys(scores), (SELECT list(axis) FROM axes WHERE adult_axis))
        )
    )
);

-- makes: shown_passages
-- reads: listed_passages, public_words
CREATE MACRO sorted_map(key, value) AS map_from_entries(list_sort(list((key, value))));

-- A sheet is one round of one beat. An imported beat is shown only if there is something to read.
CREATE TABLE shown_passages AS
SELECT
    *, dense_rank() OVER (ORDER BY section_id, beat, round) AS sheet,
    passage_id IN (SELECT passage_id FROM public_words WHERE judge_id IS NULL AND text <> '')
        AS has_text
FROM listed_passages QUALIFY source IS NULL OR bool_or(has_text) OVER (PARTITION BY source, beat);

-- makes: drafts_among
-- reads: shown_passages, public_words, passage_figures, observations, opinions, axes
CREATE MACRO drafts_among(chosen) AS TABLE
WITH wanted AS (SELECT unnest(chosen) AS passage_id),
worded AS (
    SELECT DISTINCT ON (passage_id, judge_id) * FROM public_words SEMI JOIN wanted USING (passage_id)
    ORDER BY passage_id, judge_id, text
),
figures AS (
    SELECT passage_id, sorted_map(axis, least(greatest(coalesce(levelled, mean), 0), 100)) AS scores
    FROM passage_figures SEMI JOIN wanted USING (passage_id) JOIN axes USING (axis_id) GROUP BY ALL
),
marks AS (
    SELECT passage_id, judge_id, sorted_map(axis, score::DOUBLE) AS scores
    FROM observations SEMI JOIN wanted USING (passage_id) JOIN axes USING (axis_id)
    WHERE judge_id IS NOT NULL GROUP BY ALL
),
panels AS (
    SELECT passage_id, list({
        'judge': judge, 'attempt': attempt, 'scores': coalesce(scores, map()),
        'note': nullif(text, ''), 'missing': coalesce(missing, []), 'leaks': coalesce(leaks, [])
    } ORDER BY judge_id) AS opinions
    FROM opinions SEMI JOIN wanted USING (passage_id)
    LEFT JOIN marks USING (passage_id, judge_id) LEFT JOIN worded USING (passage_id, judge_id)
    GROUP BY ALL
)
SELECT passage_id, sheet, to_json({
    'model': model, 'beat': beat, 'round': round, 'attempt': attempt, 'words': words,
    'text': nullif(text, ''), 'scores': coalesce(scores, map()), 'opinions': coalesce(opinions, [])
}) AS draft
FROM shown_passages SEMI JOIN wanted USING (passage_id)
LEFT JOIN (FROM worded WHERE judge_id IS NULL) USING (passage_id)
LEFT JOIN figures USING (passage_id) LEFT JOIN panels USING (passage_id)
ORDER BY sheet, passage_id;

-- makes: main_passages
-- reads: rated_passages, writers
CREATE TABLE main_passages AS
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
-- reads: main_passages, wording, adult_texts, imported
CREATE TABLE texts AS
SELECT passage_id, min(text) AS text
FROM (
    SELECT passage_id, text FROM main_passages JOIN wording USING (call) WHERE NOT private
    UNION ALL
    SELECT passage_id, text
    FROM main_passages JOIN wording USING (source, model, version, beat, draft)
    ANTI JOIN adult_texts USING (text)
    WHERE run IN (SELECT run FROM imported)
)
WHERE text <> '' GROUP BY passage_id;

-- makes: main_opinions
-- reads: ratings, main_passages, judges, records, wording
CREATE TABLE main_opinions AS
SELECT
    passage_id, judge_id, judge_name AS judge, records.attempt,
    note, coalesce(missing, []) AS missing, coalesce(leaks, []) AS leaks
FROM (
    SELECT passage_id, judge_id, min(record) AS record FROM ratings
    WHERE NOT (own_provider OR set_aside) GROUP BY ALL
)
JOIN (SELECT passage_id, private FROM main_passages) USING (passage_id)
JOIN judges USING (judge_id)
JOIN (SELECT rowid AS record, call, attempt FROM records) AS records USING (record)
LEFT JOIN (
    SELECT call, min(note) AS note, min(missing) AS missing, min(leaks) AS leaks
    FROM wording WHERE note IS NOT NULL GROUP BY call
) AS findings ON findings.call = records.call AND NOT private;

-- makes: numbered
-- reads: main_passages, texts
-- Drafts are numbered from 1, and 2 comes before 10.
CREATE TABLE numbered AS
SELECT
    passage_id, writer_id, source, beat, passage_id IN (SELECT passage_id FROM texts) AS has_text,
    row_number() OVER (PARTITION BY writer_id, beat ORDER BY length(draft), draft) AS nth,
    if(source IS NULL, try_cast(draft AS INTEGER), nth) AS round
FROM main_passages;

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
-- reads: first_drafts, showpieces, passage_figures, axes, observations, main_opinions, main_passages, numbered, texts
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
    FROM main_opinions SEMI JOIN shown USING (passage_id) LEFT JOIN marks USING (passage_id, judge_id)
    GROUP BY ALL
)
SELECT
    passage_id, model, main_passages.source AS source, main_passages.beat, round,
    attempt, words, text, coalesce(scores, map()) AS scores, coalesce(opinions, []) AS opinions
FROM shown
JOIN main_passages USING (passage_id)
JOIN numbered USING (passage_id)
LEFT JOIN texts USING (passage_id)
LEFT JOIN means USING (passage_id)
LEFT JOIN panels USING (passage_id);
