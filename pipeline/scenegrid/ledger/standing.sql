-- Which records stand today. Planning and scoring both start from these tables.
-- Doubles are rare, so they are found first and only they are sorted.

-- A call stored twice (a file copied, a batch collected on two machines) counts once.
DELETE FROM records WHERE rowid IN (
    SELECT rowid FROM records
    SEMI JOIN (SELECT call FROM records WHERE call IS NOT NULL GROUP BY call HAVING count(*) > 1)
        USING (call)
    QUALIFY row_number() OVER (PARTITION BY call ORDER BY time, run, scores::VARCHAR) > 1
);

CREATE TABLE retractions AS
SELECT DISTINCT run, time, target, name, version, reason FROM records WHERE kind = 'retraction';

-- Each name by which a record can be retracted. Costs and version changes are facts, and stay.
CREATE VIEW retractable AS
WITH results AS NOT MATERIALIZED (
    SELECT rowid AS record, * FROM records
    WHERE kind IN ('passage', 'verdict', 'control', 'rating') AND NOT retracted
)
SELECT record, time, if(kind = 'rating', 'import', 'run') AS target, run AS name, NULL AS version
FROM results
UNION ALL
SELECT record, time, 'version', model, version FROM results
UNION ALL
SELECT record, time, 'judge', model, version FROM results WHERE kind IN ('verdict', 'control')
UNION ALL
SELECT record, time, 'judge', judge, NULL FROM results WHERE kind = 'rating';

-- A retraction withdraws what was written before it. One that names no version takes them all.
UPDATE records SET retracted = true WHERE rowid IN (
    SELECT record FROM retractable JOIN retractions USING (target, name)
    WHERE retractable.time <= retractions.time
        AND (retractions.version IS NULL OR retractions.version = retractable.version)
);

CREATE TABLE versions AS
SELECT DISTINCT model, version, verified, run, time FROM records WHERE kind = 'version';

CREATE TABLE current_versions AS
FROM versions QUALIFY row_number() OVER (PARTITION BY model ORDER BY time DESC, version DESC) = 1;

-- Every reply of a judge to today's rubric.
CREATE VIEW judgements AS
SELECT
    rowid AS record, kind, passage, model AS judge, version AS judge_version,
    asked, rubric, round, position, outcome, attempt, scores, call, run, time
FROM records
WHERE kind IN ('verdict', 'control') AND NOT retracted AND rubric IN (SELECT rubric FROM scenes);

-- One verdict for each passage and judge: the first valid one.
CREATE TABLE verdicts AS
SELECT record, passage, judge, judge_version, position, attempt, call, run, time
FROM judgements WHERE kind = 'verdict' AND outcome = 'valid';

DELETE FROM verdicts WHERE rowid IN (
    SELECT rowid FROM verdicts
    SEMI JOIN (SELECT passage, judge FROM verdicts GROUP BY ALL HAVING count(*) > 1)
        USING (passage, judge)
    QUALIFY row_number() OVER (PARTITION BY passage, judge ORDER BY time, call) > 1
);

-- Where a judge has replied but given no verdict. A refusal is final, and so is a third bad reply.
CREATE TABLE unrated AS
SELECT
    passage, judge,
    count(*) AS attempts,
    count(*) FILTER (outcome = 'truncated') AS truncations,
    bool_or(outcome = 'refused') OR count(*) >= getvariable('attempts') AS final
FROM judgements ANTI JOIN verdicts USING (passage, judge)
WHERE kind = 'verdict' AND outcome <> 'valid'
GROUP BY passage, judge;

-- Every reply of a writer on the roster to one of today's prompts.
CREATE VIEW drafts AS
SELECT
    passage, model, roster.provider, version, asked, scenes.beat, scenes.lead, scenes.adult,
    round, outcome, panel, words, output_tokens, list_cost, call, run, time, file
FROM records JOIN scenes USING (prompt) JOIN roster USING (model)
WHERE kind = 'passage' AND NOT retracted AND roster.writes AND (roster.adult OR NOT scenes.adult);

-- One passage for each version, beat and round. Of several (two runs merged, or an adult passage
-- drafted again once its text was gone), it is the first that was rated, or else the newest.
CREATE TABLE passages AS
SELECT *, outcome = 'declined' OR passage IN (SELECT passage FROM verdicts) AS rated
FROM drafts WHERE outcome IN ('written', 'declined');

DELETE FROM passages WHERE rowid IN (
    SELECT rowid FROM passages
    SEMI JOIN (SELECT model, version, beat, round FROM passages GROUP BY ALL HAVING count(*) > 1)
        USING (model, version, beat, round)
    QUALIFY row_number() OVER (
        PARTITION BY model, version, beat, round
        ORDER BY rated DESC, epoch_us(time) * if(rated, 1, -1), call
    ) > 1
);
