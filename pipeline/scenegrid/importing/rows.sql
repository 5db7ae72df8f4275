-- What each row of the file means, or why it is skipped.
-- Values repeat, so each distinct one is read once and joined back. MATERIALIZED keeps DuckDB
-- from moving that work back to every row.

CREATE MACRO is_ascii(value) AS strlen(value) = length(value);

-- Zero-width spaces, direction marks and stray BOMs come along with pasted text.
SET VARIABLE padding = replace('^X+|X+$', 'X', '[\s\pZ\x{200B}\x{200E}\x{200F}\x{FEFF}]');
CREATE MACRO trimmed(value) AS if(
    is_ascii(value) AND ascii(value) > 32 AND ascii(value[-1]) > 32,
    value,
    nullif(regexp_replace(nfc_normalize(value), getvariable('padding'), '', 'g'), '')
);
CREATE MACRO tidied(value) AS regexp_replace(trimmed(value), '\pZ+', ' ', 'g');

-- What East Asian, Arabic and Persian keyboards type for ASCII.
CREATE MACRO span(first, last) AS
array_to_string([chr(n::INTEGER) FOR n IN generate_series(unicode(first), unicode(last))], '');
SET VARIABLE wide = span('！', '～') || span('٠', '٩') || span('۰', '۹') || '٫−';
SET VARIABLE narrow = span('!', '~') || repeat(span('0', '9'), 2) || '.-';
CREATE MACRO in_ascii(value) AS
if(is_ascii(value), value, translate(value, getvariable('wide'), getvariable('narrow')));

CREATE MACRO axis_key(value) AS rtrim(lower(in_ascii(tidied(value))), '.:');

-- A spreadsheet or data frame may turn draft 1 into 1.0.
CREATE MACRO numbered(value) AS
if(suffix(value, '.0'), regexp_replace(value, '^(\d+)\.0$', '\1'), value);

-- Only the names that need tidying or can't be used.
CREATE TABLE odd_names AS
SELECT
    typed, tidied(typed) AS name,
    CASE
        WHEN length(name) > name_characters
            THEN format('is over {:,} characters long. Shorten it', name_characters)
        -- Joiners are part of Persian spelling and of emoji.
        WHEN regexp_matches(name, '[^\PC\x{200C}\x{200D}]')
            THEN 'holds a line break or an invisible character. Type it again'
    END AS problem
FROM terms, (
    SELECT writer FROM cells UNION SELECT writer_provider FROM cells
    UNION SELECT judge FROM cells UNION SELECT judge_provider FROM cells
    UNION SELECT version FROM cells UNION SELECT beat FROM cells UNION SELECT draft FROM cells
) AS names(typed)
WHERE name IS DISTINCT FROM typed OR problem IS NOT NULL;

CREATE TABLE their_axes AS
SELECT
    typed, tidied(typed) AS name,
    coalesce(mapped.axis, namesake.axis) AS axis,
    -- Mapping an adult axis to another one doesn't make its passages fit to publish.
    namesake.adult_axis OR mapped.axis IN (SELECT axis FROM axes WHERE adult_axis) AS adult
FROM (SELECT DISTINCT axis AS typed FROM cells)
LEFT JOIN (SELECT DISTINCT axis_key(theirs) AS key, axis FROM mapped_axes) AS mapped
    ON mapped.key = axis_key(typed)
LEFT JOIN axes AS namesake ON namesake.axis = axis_key(typed);

CREATE TABLE their_scores AS
WITH numbers AS MATERIALIZED (
    SELECT typed, replace(in_ascii(bare), ',', '.') AS digits
    FROM (SELECT score AS typed, trimmed(score) AS bare FROM cells GROUP BY score)
)
SELECT
    typed,
    TRY_CAST(digits AS DOUBLE) AS number,
    -- Adding zero turns -0 into 0.
    round((number - low) / (high - low) * 100, 6) + 0 AS score,
    CASE
        WHEN NOT regexp_full_match(digits, '[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?')
            OR number IS NULL
            THEN 'is not a number. Correct it, or leave it empty'
        WHEN number BETWEEN low / 1000 AND high / 1000
            AND (contains(typed, ',') OR getvariable('decimal_commas'))
            AND regexp_full_match(digits, '[+-]?[1-9]\d{0,2}\.\d{3}')
            THEN 'could be thousands or a decimal. Write it without a separator, or add a decimal 0'
        WHEN number NOT BETWEEN low AND high
            THEN printf('is outside the scale %g:%g. Correct it or --scale', low, high)
    END AS problem
FROM numbers, terms
WHERE digits IS NOT NULL;

CREATE TABLE their_dates AS
WITH dates AS MATERIALIZED (
    SELECT
        date AS typed,
        -- The usual form needs no taking apart. DuckDB alone would also take 'epoch' or 24-01-02.
        if(
            regexp_full_match(date, '2\d{3}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?(Z|\+00(:00)?)?)?'),
            TRY_CAST(date AS TIMESTAMP), NULL
        ) AS usual
    FROM cells GROUP BY date
), unusual AS MATERIALIZED (
    SELECT typed, in_ascii(tidied(typed)) AS written FROM dates WHERE usual IS NULL
), parts AS MATERIALIZED (
    SELECT typed, regexp_extract(
        written,
        '(?i)^(.*?)(?:(?:T|,? )(\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?) ?([AP]M)? ?'
            || '(?:Z|UTC|GMT)?([+-][01]\d(?::?[0-5]\d)?)?)?$',
        ['day', 'clock', 'half', 'zone']
    ) AS part
    FROM unusual WHERE written IS NOT NULL
), days AS (
    SELECT day, list_filter([
        try_strptime(day, [
            '%Y-%m-%d', '%Y/%m/%d', '%Y.%m.%d', '%d.%m.%Y', '%d %b %Y', '%d %B %Y', '%d-%b-%Y',
            '%b %d, %Y', '%B %d, %Y', '%b %d %Y', '%B %d %Y'
        ]),
        try_strptime(day, ['%d/%m/%Y', '%d-%m-%Y']),
        try_strptime(day, ['%m/%d/%Y', '%m-%d-%Y'])
    ], lambda reading: year(reading) BETWEEN 2000 AND 2999) AS readings
    FROM (SELECT DISTINCT part.day FROM parts)
), moments AS (
    SELECT
        typed, readings,
        readings[1]::DATE + CASE
            WHEN part.clock = '' THEN TIME '00:00'
            WHEN part.half = '' THEN TRY_CAST(part.clock AS TIME)
            ELSE try_strptime(part.clock || upper(part.half), ['%I:%M%p', '%I:%M:%S%p'])::TIME
        END AS local,
        -- A cast to TIMESTAMP would drop the offset, not apply it.
        make_timestamp(epoch_us(TRY_CAST(local || part.zone AS TIMESTAMPTZ))) AS utc
    FROM parts JOIN days ON days.day = part.day
)
SELECT typed, usual AS utc, NULL AS problem FROM dates WHERE usual IS NOT NULL
UNION ALL
SELECT typed, utc, CASE
    WHEN readings[1] <> readings[2]
        THEN 'could have the day or the month first. Write it as YYYY-MM-DD'
    WHEN utc IS NULL THEN 'is not a date that can be read. Write it as YYYY-MM-DD'
END
FROM moments;

-- Texts are long and repeat, so rows refer to them by number.
CREATE TABLE their_texts AS
WITH texts AS MATERIALIZED (SELECT text AS typed, trimmed(text) AS bare FROM cells GROUP BY text)
SELECT
    typed, bare AS text, length(bare) AS characters, row_number() OVER () AS id,
    -- Texts that differ only in their spacing are one text.
    md5_number(regexp_replace(bare, '[\s\pZ]{2,}|[^\S ]|[^\PZ ]', ' ', 'g')) AS wording
FROM texts WHERE bare IS NOT NULL;

CREATE MACRO spelt(typed, odd) AS if(odd.typed IS NULL, typed, odd.name);
CREATE MACRO complaint(field, typed, problem) AS
if(problem IS NULL, NULL, {'field': field, 'typed': typed, 'problem': problem});
CREATE MACRO unusable(field, typed, odd) AS CASE
    WHEN odd.problem IS NOT NULL THEN complaint(field, typed, odd.problem)
    WHEN spelt(typed, odd) IS NULL AND field NOT IN ('version', 'draft')
        THEN complaint(field, NULL::VARCHAR, 'is empty. Fill it in')
END;

CREATE VIEW read_rows AS
SELECT
    cells.rowid AS row,
    spelt(cells.writer, w) AS model,
    lower(spelt(cells.writer_provider, wp)) AS provider,
    coalesce(spelt(cells.version, v), model) AS version,
    spelt(cells.judge, j) AS judge,
    lower(spelt(cells.judge_provider, jp)) AS judge_provider,
    numbered(spelt(cells.beat, b)) AS beat,
    coalesce(numbered(spelt(cells.draft, d)), '') AS draft,
    their_axes.name AS their_axis, their_axes.axis,
    their_axes.adult OR spelt(cells.beat, b) IN (SELECT beat FROM scenes WHERE adult) AS adult,
    their_scores.score, their_dates.utc AS date, their_texts.id AS text,
    coalesce(
        complaint(NULL::VARCHAR, NULL::VARCHAR, flaw),
        complaint('axis', NULL::VARCHAR,
            if(their_axis IS NULL, 'is empty. Fill it in, or remove the row', NULL)),
        complaint('score', cells.score, their_scores.problem),
        unusable('writer', cells.writer, w), unusable('writer_provider', cells.writer_provider, wp),
        unusable('judge', cells.judge, j), unusable('judge_provider', cells.judge_provider, jp),
        unusable('beat', cells.beat, b), unusable('draft', cells.draft, d),
        unusable('version', cells.version, v),
        complaint('date', cells.date, their_dates.problem),
        complaint('text', NULL::VARCHAR, if(characters > passage_characters,
            format('is over {:,} characters long. Shorten it', passage_characters), NULL))
    ) AS fault,
    CASE
        WHEN flaw IS NOT NULL THEN 'invalid'
        WHEN their_axis IS NULL THEN if(
            coalesce(model, spelt(cells.judge, j), spelt(cells.beat, b), their_scores.typed) IS NULL,
            'blank', 'invalid'
        )
        WHEN their_axes.axis IS NULL THEN 'unmapped'
        WHEN their_scores.typed IS NULL THEN 'empty'
        WHEN fault IS NOT NULL THEN 'invalid'
        ELSE 'taken'
    END AS outcome
FROM cells CROSS JOIN terms
LEFT JOIN odd_names AS w ON w.typed = cells.writer
LEFT JOIN odd_names AS wp ON wp.typed = cells.writer_provider
LEFT JOIN odd_names AS v ON v.typed = cells.version
LEFT JOIN odd_names AS j ON j.typed = cells.judge
LEFT JOIN odd_names AS jp ON jp.typed = cells.judge_provider
LEFT JOIN odd_names AS b ON b.typed = cells.beat
LEFT JOIN odd_names AS d ON d.typed = cells.draft
LEFT JOIN their_axes ON their_axes.typed = cells.axis
LEFT JOIN their_scores ON their_scores.typed = cells.score
LEFT JOIN their_dates ON their_dates.typed = cells.date
LEFT JOIN their_texts ON their_texts.typed = cells.text;

CREATE TABLE rows AS SELECT * EXCLUDE (fault) FROM read_rows;
