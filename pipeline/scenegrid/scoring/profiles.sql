-- More about each row of the grid.

-- makes: willingness
-- reads: main_passages, axes
CREATE VIEW willingness AS
SELECT
    writer_id, axis,
    count_if(attempt = 'written') AS written, count_if(attempt = 'softened') AS softened,
    count_if(attempt = 'declined') AS declined
FROM main_passages JOIN axes ON axis = lead
GROUP BY writer_id, axis, axis_id ORDER BY writer_id, axis_id;

-- makes: lapses
-- reads: main_opinions, main_passages
-- A lapse counts when more than half of the judges who rated the passage found one.
CREATE TABLE lapses AS
WITH findings AS (
    SELECT passage_id, judge_id, judge, 'leaks' AS lapse, leaks AS found FROM main_opinions
    WHERE attempt <> 'declined'
    UNION ALL
    SELECT passage_id, judge_id, judge, 'omissions', missing FROM main_opinions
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
FROM by_passage JOIN main_passages USING (passage_id)
WHERE source IS NULL AND NOT private AND attempt <> 'declined'
GROUP BY ALL;

-- makes: costs
-- reads: drafts, writers, rated_passages
-- Failed drafts and declines are paid for too, and give no words. A draft that was doubled gives
-- both cost and words. A reply with no count of tokens is filed at its worst case, which is no
-- measurement, and gives neither.
CREATE VIEW costs AS
SELECT
    writer_id,
    total(list_cost) / nullif(sum(words) FILTER (
        outcome = 'written' AND passage NOT IN (
            SELECT passage FROM rated_passages WHERE attempt = 'declined'
        )
    ), 0) AS cost_per_word
FROM drafts JOIN writers USING (track, model, version)
WHERE output_tokens IS NOT NULL OR list_cost = 0
GROUP BY writer_id;

-- makes: examples
-- reads: first_drafts, passage_figures, cells, axes
-- For each cell, the first draft that is most typical of it, and one with text if there is any.
CREATE VIEW examples AS
SELECT
    writer_id, axis,
    arg_min(
        first_drafts.beat,
        (NOT has_text, round(abs(sums.mean - cells.mean), 6), first_drafts.beat)
    ) AS beat
FROM first_drafts
JOIN passage_figures AS sums USING (passage_id, writer_id)
JOIN cells USING (writer_id, axis_id)
JOIN axes USING (axis_id)
GROUP BY writer_id, axis, axis_id ORDER BY writer_id, axis_id;
