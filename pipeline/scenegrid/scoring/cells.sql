-- The grid's cells and ranks, from `counted`. Python supplies:
--   leniencies (judge_id, place, leniency)   from levelling.py
--   unlevelled (source_id, place)            where leniency can't be known
--   student (degrees, t)                     t(0.975, degrees)

CREATE OR REPLACE MACRO clip(x) AS least(greatest(x, 0), 100);

CREATE OR REPLACE MACRO shrink(mean, n) AS
(n * mean + getvariable('prior') * getvariable('baseline')) / (n + getvariable('prior'));

-- An interval is widened to take in its figure. least and greatest would pass over a NULL.
CREATE OR REPLACE MACRO low_end(mean, margin, figure) AS
if(margin IS NULL OR figure IS NULL, NULL, clip(least(mean - margin, figure)));

CREATE OR REPLACE MACRO high_end(mean, margin, figure) AS
if(margin IS NULL OR figure IS NULL, NULL, clip(greatest(mean + margin, figure)));

-- A decline's zeros have no judge, and so stay zero.
CREATE OR REPLACE VIEW levelled AS
SELECT counted.*, score - coalesce(leniency, 0) AS levelled
FROM counted LEFT JOIN leniencies USING (judge_id, place);

-- Here and in beat_sums, `score` and `levelled` are sums over n observations.
CREATE OR REPLACE TABLE passage_sums AS
SELECT sums.*, writer_id, source_id, beat
FROM (
    SELECT
        passage_id, place, count(*) AS n, bool_or(judge_id IS NULL) AS declined,
        sum(score)::DECIMAL(18, 9) AS score, sum(levelled)::DECIMAL(18, 9) AS levelled,
        total(levelled::DOUBLE * levelled::DOUBLE) AS squares
    FROM levelled GROUP BY ALL
) AS sums JOIN works ON passage_id = works.rowid;

CREATE OR REPLACE TABLE beat_sums AS
SELECT
    source_id, writer_id, place, beat, count(*) AS passages, sum(n)::BIGINT AS n,
    sum(score)::DOUBLE AS score, sum(levelled)::DOUBLE AS levelled
FROM passage_sums GROUP BY ALL;

CREATE OR REPLACE TABLE cells AS
WITH means AS (
    SELECT
        source_id, writer_id, place, count(*) AS beats,
        sum(passages)::BIGINT AS passages, sum(n)::BIGINT AS n,
        large_total(score) / sum(n) AS mean, large_total(levelled) / sum(n) AS levelled_mean
    FROM beat_sums GROUP BY ALL
),
-- Ratings of one beat move together, so the error is clustered by beat.
deviations AS (
    SELECT
        writer_id, place,
        large_total((score - beat_sums.n * mean) ** 2) AS squares,
        large_total((levelled - beat_sums.n * levelled_mean) ** 2) AS levelled_squares
    FROM beat_sums JOIN means USING (writer_id, place) GROUP BY ALL
),
shrunk AS (
    SELECT
        means.*,
        n < getvariable('provisional_under') OR passages = 1 AS provisional,
        shrink(mean, n) AS score,
        if(unlevelled.place IS NULL, clip(shrink(levelled_mean, n)), NULL) AS levelled,
        t * sqrt(beats / (beats - 1) * squares) / n AS margin,
        t * sqrt(beats / (beats - 1) * levelled_squares) / n AS levelled_margin
    FROM means
    JOIN deviations USING (writer_id, place)
    LEFT JOIN unlevelled USING (source_id, place)
    LEFT JOIN student ON degrees = beats - 1 AND beats >= 3
)
SELECT
    source_id, writer_id, place, n, passages, beats, mean, score, provisional, levelled,
    low_end(mean, margin, score) AS low, high_end(mean, margin, score) AS high,
    low_end(levelled_mean, levelled_margin, levelled) AS levelled_low,
    high_end(levelled_mean, levelled_margin, levelled) AS levelled_high,
    levelled IS NOT NULL AND NOT provisional AND beats >= 3
        AND 2 * beats >= max(beats) OVER (PARTITION BY source_id, place) AS sound
FROM shrunk;

CREATE OR REPLACE VIEW ranked AS
SELECT source_id, place, writer_id, round(levelled, 6) AS levelled
FROM cells JOIN axes USING (place) WHERE sound AND craft;

-- Ahead: the paired t interval for the gap, over the beats that both wrote, lies above zero.
CREATE OR REPLACE TABLE ahead AS
WITH beat_means AS (
    SELECT ranked.*, beat, (beat_sums.levelled / n)::DECIMAL(12, 6) AS mean
    FROM ranked JOIN beat_sums USING (writer_id, place)
),
pairs AS (
    SELECT
        place, a.writer_id AS higher, b.writer_id AS lower, count(*) AS beats,
        sum(a.mean - b.mean)::DOUBLE AS gaps,
        sum((a.mean - b.mean) * (a.mean - b.mean))::DOUBLE AS squares
    FROM beat_means AS a JOIN beat_means AS b USING (source_id, place, beat)
    WHERE a.levelled > b.levelled
    GROUP BY ALL
)
SELECT place, higher, lower
FROM pairs JOIN student ON degrees = beats - 1
WHERE beats >= 3
    AND gaps / beats > t * sqrt(greatest(squares - gaps ** 2 / beats, 0) / (beats - 1) / beats);

CREATE OR REPLACE VIEW ranks AS
SELECT
    writer_id, place,
    1 + (SELECT count(*) FROM ahead WHERE ahead.place = ranked.place AND lower = writer_id)
        AS rank_best,
    count(*) OVER (PARTITION BY source_id, place)
        - (SELECT count(*) FROM ahead WHERE ahead.place = ranked.place AND higher = writer_id)
        AS rank_worst
FROM ranked;
