-- The evidence on the judges. It follows cells.sql, and leaves out a decline's zeros.

-- The sum of a judge's n levelled ratings of one passage.
CREATE TABLE judged AS
SELECT passage_id, writer_id, source_id, judge_id, count(*) AS n, sum(levelled)::DOUBLE AS levelled
FROM levelled WHERE judge_id IS NOT NULL GROUP BY ALL;

CREATE TABLE pairings AS
SELECT source_id, judge_id, judge_provider, provider AS writer_provider, sum(n)::BIGINT AS n
FROM (SELECT writer_id, judge_id, sum(n) AS n FROM judged GROUP BY ALL)
JOIN judges USING (judge_id) JOIN writers USING (writer_id)
GROUP BY ALL;

CREATE VIEW judge_reports AS
WITH replies AS (
    SELECT
        '' AS source, judge, judge_version,
        count_if(outcome = 'valid') AS valid, count_if(outcome = 'refused') AS refused,
        count_if(outcome = 'invalid') AS invalid, count_if(outcome = 'truncated') AS truncated
    FROM judgements WHERE kind = 'verdict' GROUP BY ALL
    UNION ALL
    SELECT source, judge, judge_version, count(*), 0, 0, 0
    FROM judged JOIN judges USING (judge_id) WHERE source <> '' GROUP BY ALL
),
fitted AS (
    SELECT
        judge_id, total(leniency) / count(*) AS leniency,
        by_axis(axis, place, leniency::DOUBLE) AS leniency_by_axis
    FROM leniencies JOIN axes USING (place) GROUP BY judge_id
)
SELECT
    source_id, judge, judge_name AS name, judge_provider AS provider, judge_version AS version,
    (SELECT coalesce(sum(n), 0) FROM pairings WHERE pairings.judge_id = judges.judge_id)
        AS observations,
    leniency, coalesce(leniency_by_axis, map()) AS leniency_by_axis,
    coalesce(COLUMNS('^(valid|refused|invalid|truncated)$'), 0)
FROM judges
JOIN sources USING (source)
LEFT JOIN replies USING (source, judge, judge_version)
LEFT JOIN fitted USING (judge_id)
ORDER BY judge_id;

CREATE VIEW shifts AS
SELECT cells.source_id, provider, total(levelled - score) / count(levelled) AS shift
FROM cells JOIN writers USING (writer_id)
GROUP BY ALL ORDER BY ALL;

CREATE VIEW lengths AS
SELECT
    rated_works.source_id, model, median(words) AS median_words,
    if(source = '', count_if(5 * abs(words - target) <= target) / count(*), NULL)
        AS on_target
FROM rated_works JOIN current_writers USING (writer_id), (SELECT getvariable('words') AS target)
WHERE attempt <> 'declined' AND words IS NOT NULL
GROUP BY rated_works.source_id, source, model ORDER BY ALL;

CREATE VIEW length_points AS
SELECT source_id, writer_id, beat, words / 100 AS x, y
FROM (SELECT passage_id, large_total(levelled) / sum(n) AS y FROM judged GROUP BY ALL)
JOIN works ON passage_id = works.rowid;

CREATE VIEW position_points AS
SELECT judged.source_id, judged.writer_id, beat, position::DOUBLE AS x, levelled / n AS y
FROM judged JOIN ratings USING (passage_id, judge_id) JOIN works ON passage_id = works.rowid
WHERE position IS NOT NULL;

-- Agreement, and where the spread comes from. Both rest on squared differences between two
-- levelled ratings: in a group of n, those of all its pairs add up to n * squares - total^2.
CREATE VIEW agreement AS
WITH by_passage AS (
    SELECT source_id, place, writer_id, beat, n, levelled::DOUBLE AS total, squares
    FROM passage_sums ANTI JOIN unlevelled USING (source_id, place) WHERE NOT declined
),
-- Krippendorff's alpha, over the passages that two or more judges rated.
alpha AS (
    SELECT
        source_id, place,
        large_total((n * squares - total ** 2) / (n - 1)) AS observed,
        (sum(n) * large_total(squares) - large_total(total) ** 2) / (sum(n) - 1) AS expected
    FROM by_passage WHERE n > 1 GROUP BY ALL HAVING count(*) >= 3
),
wider AS (
    SELECT
        source_id, place, 2 + grouping(beat) + grouping(writer_id) AS level,
        sum(n)::BIGINT AS n, large_total(total) AS total, large_total(squares) AS squares
    FROM by_passage GROUP BY source_id, place, ROLLUP (writer_id, beat)
),
-- Pairs within 1: a passage, 2: a writer's drafts of a beat, 3: a writer, 4: the whole axis.
within AS (
    SELECT
        source_id, place, level,
        sum(n * (n - 1)) AS pairs, large_total(n * squares - total ** 2) AS differences
    FROM (FROM wider UNION ALL SELECT source_id, place, 1, n, total, squares FROM by_passage)
    GROUP BY ALL
),
-- The pairs that a level adds give the variance up to it, which can't be less than the last.
variances AS (
    SELECT
        source_id, place, level,
        if(variance IS NULL, NULL, max(variance) OVER upward) AS variance
    FROM (
        SELECT
            source_id, place, level,
            (differences - lag(differences, 1, 0) OVER upward)
                / nullif(pairs - lag(pairs, 1, 0) OVER upward, 0) AS variance
        FROM within WINDOW upward AS (PARTITION BY source_id, place ORDER BY level)
    )
    WINDOW upward AS (PARTITION BY source_id, place ORDER BY level)
),
shares AS (
    SELECT source_id, place, list(variance ORDER BY level) AS up_to FROM variances GROUP BY ALL
)
SELECT
    source_id, axis,
    if(expected > 1e-6, 1 - observed / expected, NULL) AS alpha,
    (up_to[4] - up_to[3]) / whole AS writers, (up_to[3] - up_to[2]) / whole AS beats,
    (up_to[2] - up_to[1]) / whole AS drafts, up_to[1] / whole AS judges
FROM (SELECT DISTINCT source_id, place FROM cells)
JOIN axes USING (place)
LEFT JOIN alpha USING (source_id, place)
LEFT JOIN (SELECT *, if(up_to[4] > 1e-6, up_to[4], NULL) AS whole FROM shares)
    USING (source_id, place)
ORDER BY source_id, place;
