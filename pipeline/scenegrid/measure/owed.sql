-- What is missing from the rounds in hand. plan.py supplies:
--   asking (model, version)          each model's current version
--   panels (model, adult, judge)     who may rate whom
--   rounds (round, newest)           the rounds in hand; controls go with the newest
--   judging (judge)                  the judges on the roster

-- A reply from another version fills no slot of this one, and uses up an attempt.
CREATE OR REPLACE TABLE failed_drafts AS
SELECT
    model, asked AS version, beat, round,
    count(*) AS attempts, count(*) FILTER (outcome = 'truncated') AS truncations
FROM drafts
WHERE outcome NOT IN ('written', 'declined') OR drafts.version <> asked
GROUP BY ALL;

CREATE OR REPLACE TABLE owed_drafts AS
WITH slots AS (
    SELECT model, version, beat, round
    FROM asking JOIN (SELECT DISTINCT model, adult FROM panels) USING (model)
    JOIN scenes USING (adult), rounds
)
SELECT model, beat, round, coalesce(attempts, 0) AS attempts, coalesce(truncations, 0) AS truncations
FROM slots
ANTI JOIN passages USING (model, version, beat, round)
LEFT JOIN failed_drafts USING (model, version, beat, round)
WHERE coalesce(attempts, 0) < getvariable('attempts');

CREATE OR REPLACE TABLE owed_verdicts AS
SELECT
    judge, passage, model, beat, round,
    coalesce(unrated.attempts, 0) AS attempts, coalesce(unrated.truncations, 0) AS truncations,
    coalesce(failed_drafts.attempts, 0) AS draft_attempts,
    coalesce(failed_drafts.truncations, 0) AS draft_truncations,
    NOT rated AND draft_attempts < getvariable('attempts') AS redraftable
FROM passages
JOIN asking USING (model, version)
JOIN panels USING (model, adult)
ANTI JOIN verdicts USING (passage, judge)
LEFT JOIN unrated USING (passage, judge)
LEFT JOIN failed_drafts USING (model, version, beat, round)
WHERE outcome = 'written' AND NOT coalesce(final, false);

CREATE OR REPLACE TABLE owed_controls AS
WITH replies AS (
    SELECT
        judge, asked AS version, rubric, passage, round,
        count(*) AS attempts, count(*) FILTER (outcome = 'truncated') AS truncations,
        bool_or(outcome IN ('valid', 'refused')) AS settled
    FROM judgements WHERE kind = 'control'
    GROUP BY ALL
)
SELECT
    judge, passage, beat, round,
    coalesce(attempts, 0) AS attempts, coalesce(truncations, 0) AS truncations
FROM (SELECT * FROM judging JOIN asking ON judge = model, controls, rounds WHERE newest)
LEFT JOIN replies USING (judge, version, rubric, passage, round)
WHERE NOT coalesce(settled, false) AND coalesce(attempts, 0) < getvariable('attempts');
