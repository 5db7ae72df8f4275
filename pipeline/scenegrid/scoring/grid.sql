-- The rows and cells of grid.json. It follows cells.sql.

-- A writer on the roster that has never answered has a row too.
CREATE VIEW grid_writers AS
SELECT * REPLACE (nullif(source, '') AS source)
FROM (
    SELECT model, name, provider, source, version, verified FROM current_writers
    UNION ALL
    SELECT model, name, provider, '', NULL, false FROM roster
    WHERE writes AND model NOT IN (SELECT model FROM writers WHERE source = '')
)
ORDER BY source NULLS FIRST, model;

-- Of the verdicts that would have counted toward a cell, the share refused or given up.
CREATE VIEW unrated_shares AS
WITH lost AS (
    SELECT writer_id, unnest(axes) AS axis, count(*) AS lost
    FROM unrated JOIN works USING (passage) JOIN scenes USING (beat)
    ANTI JOIN judges ON judges.source = '' AND judges.judge = unrated.judge
        AND judge_provider = works.provider
    WHERE final GROUP BY writer_id, axes
),
given AS (
    SELECT writer_id, unnest(axes) AS axis, sum(verdicts) AS given
    FROM rated_works JOIN scenes USING (beat)
    WHERE writer_id IN (SELECT writer_id FROM lost) GROUP BY writer_id, axes
)
SELECT writer_id, axis, sum(lost) / (sum(lost) + coalesce(sum(given), 0)) AS unrated_share
FROM (FROM lost UNION ALL BY NAME FROM given) GROUP BY ALL;

CREATE VIEW grid_cells AS
SELECT
    model, provider, version, nullif(source, '') AS source, axis,
    cells.* EXCLUDE (source_id, writer_id, place), rank_best, rank_worst,
    coalesce(unrated_share, 0) AS unrated_share
FROM cells
JOIN writers USING (writer_id)
JOIN axes USING (place)
LEFT JOIN ranks USING (writer_id, place)
LEFT JOIN unrated_shares USING (writer_id, axis)
ORDER BY writer_id, place;
