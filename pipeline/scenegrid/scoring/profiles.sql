-- More about each row of the grid. It follows drafts.sql.

CREATE VIEW willingness AS
SELECT
    writer_id, axis,
    count_if(attempt = 'written') AS written, count_if(attempt = 'softened') AS softened,
    count_if(attempt = 'declined') AS declined
FROM current_works JOIN axes ON axis = lead
GROUP BY writer_id, axis, place ORDER BY writer_id, place;

-- A lapse counts when more than half of the judges who rated the passage found one.
CREATE TABLE lapses AS
WITH findings AS (
    SELECT passage_id, judge_id, judge, 'leaks' AS lapse, leaks AS found FROM opinions
    WHERE attempt <> 'declined'
    UNION ALL
    SELECT passage_id, judge_id, judge, 'omissions', missing FROM opinions
    WHERE attempt <> 'declined'
),
by_passage AS (
    SELECT
        passage_id, lapse, 2 * count_if(found <> []) > count(*) AS agreed,
        arg_min({'judge': judge, 'text': found[1]}, judge_id) FILTER (found <> []) AS quotation
    FROM findings GROUP BY ALL
)
SELECT
    writer_id, lapse, count_if(agreed) AS count, count(*) AS out_of,
    coalesce(
        list(struct_insert(quotation, beat := beat) ORDER BY length(draft), draft, beat)
            FILTER (agreed),
        []
    )[:5] AS quotations
FROM by_passage JOIN current_works USING (passage_id)
WHERE source = '' AND NOT adult AND attempt <> 'declined'
GROUP BY ALL;

-- Failed drafts and declines are paid for too, and give no words. A draft that was doubled gives
-- both cost and words. A reply with no count of tokens is filed at its worst case, which is no
-- measurement, and gives neither.
CREATE VIEW costs AS
SELECT
    writer_id,
    total(list_cost) / nullif(sum(words) FILTER (
        outcome = 'written' AND passage NOT IN (SELECT passage FROM declines)
    ), 0) AS cost_per_word
FROM drafts JOIN current_writers USING (model, version)
WHERE source = '' AND (output_tokens IS NOT NULL OR list_cost = 0)
GROUP BY writer_id;

-- For each cell, the first draft that is most typical of it, and one with text if there is any.
CREATE VIEW examples AS
SELECT
    writer_id, axis,
    arg_min(
        first_drafts.beat,
        (NOT has_text, round(abs(sums.score / sums.n - mean), 6), first_drafts.beat)
    ) AS beat
FROM first_drafts
JOIN passage_sums AS sums USING (passage_id, writer_id)
JOIN cells USING (writer_id, place)
JOIN axes USING (place)
GROUP BY writer_id, axis, place ORDER BY writer_id, place;

-- Every version's published scores after each step that brought it observations.
CREATE VIEW readings AS
WITH added AS (
    SELECT writer_id, place, step, count(*) AS n, sum(score) AS score FROM observations GROUP BY ALL
),
so_far AS (
    SELECT writer_id, step, place, sum(n) OVER earlier AS n, sum(score) OVER earlier AS score
    FROM (SELECT DISTINCT writer_id, step FROM added)
    JOIN (SELECT DISTINCT writer_id, place FROM added) USING (writer_id)
    LEFT JOIN added USING (writer_id, step, place)
    WINDOW earlier AS (PARTITION BY writer_id, place ORDER BY step)
)
SELECT
    writer_id, date_trunc('second', time) AS time,
    by_axis(axis, place, shrink(score::DOUBLE / n, n)) AS scores, by_axis(axis, place, n) AS n
FROM so_far JOIN axes USING (place) JOIN steps USING (step)
WHERE n > 0
GROUP BY writer_id, step, time ORDER BY writer_id, step;

-- The current version first, then the others from the newest.
CREATE VIEW lineages AS
SELECT now.writer_id, past.writer_id AS version_id, past.version
FROM current_writers AS now JOIN writers AS past USING (source, model)
JOIN adoptions USING (source, model)
WHERE adoptions.version = past.version
GROUP BY now.writer_id, past.writer_id, past.version
ORDER BY now.writer_id, past.writer_id <> now.writer_id, max(time) DESC, past.version;
