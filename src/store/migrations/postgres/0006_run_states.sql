-- What the dashboard shows of a run. Nothing else reads these columns.
ALTER TABLE runs ADD COLUMN state TEXT NOT NULL DEFAULT 'finished';
ALTER TABLE runs ADD COLUMN error TEXT;
ALTER TABLE runs ADD COLUMN title TEXT;
ALTER TABLE runs ADD COLUMN url TEXT;
ALTER TABLE runs ADD COLUMN head TEXT;
ALTER TABLE runs ADD COLUMN proposal TEXT;
-- The Markdown that was posted on GitHub.
ALTER TABLE runs ADD COLUMN comment TEXT;

CREATE TABLE delivery_runs (
    delivery TEXT NOT NULL REFERENCES deliveries (id) ON DELETE CASCADE,
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    PRIMARY KEY (delivery, run)
);
CREATE INDEX delivery_runs_of_run ON delivery_runs (run);

-- A row stays from a failure of the model, the sandbox or the like until that works again.
CREATE TABLE troubles (
    dependency TEXT PRIMARY KEY,
    message TEXT NOT NULL,
    run TEXT,
    last_seen BIGINT NOT NULL,
    times BIGINT NOT NULL
);

-- Each filter of a list has an index in the list's order.
DROP INDEX runs_started;
CREATE INDEX runs_started ON runs (started_at, id);
CREATE INDEX runs_of_repository ON runs (LOWER(repository), started_at, id);
CREATE INDEX runs_of_subject ON runs (LOWER(repository), number, started_at, id);
CREATE INDEX proposals_of_run ON proposals (run);
CREATE INDEX deliveries_of_repository ON deliveries (repository, seq);
CREATE INDEX deliveries_of_subject ON deliveries (repository, number, seq);

-- The rest works out what it can about earlier runs. A pull request has one delivery at work at a time.
INSERT INTO delivery_runs (delivery, run)
SELECT deliveries.id, runs.id FROM runs JOIN deliveries
    ON deliveries.repository = LOWER(runs.repository) AND deliveries.number = runs.number
WHERE work <> 'immediate' AND runs.started_at >= deliveries.started_at
  AND runs.started_at <= COALESCE(finished_at, runs.started_at);

-- A receipt names its own head and candidate before any other.
UPDATE runs SET head = SUBSTR(receipt, STRPOS(receipt, '"head":"') + 8, 40) WHERE receipt LIKE '{%';
UPDATE runs SET proposal = SUBSTR(receipt, STRPOS(receipt, '"candidate":"') + 13, 12)
WHERE receipt LIKE '{%' AND STRPOS(receipt, '"candidate":"') = STRPOS(receipt, '"candidate":')
  AND STRPOS(receipt, '"candidate":"') > 0;

UPDATE runs SET
    kind = CASE
        WHEN EXISTS (SELECT 1 FROM ledger WHERE run = runs.id AND entry LIKE '%"role":"explainer"%') THEN 'question'
        WHEN EXISTS (SELECT 1 FROM ledger WHERE run = runs.id AND entry LIKE '%"coders":"several"%') THEN 'weave'
        WHEN EXISTS (SELECT 1 FROM ledger WHERE run = runs.id AND entry LIKE '%"step":"intent"%') THEN 'atlas'
    END,
    state = COALESCE(
        (SELECT CASE
            WHEN entry LIKE '%"role":"explainer"%"fault":null%' THEN 'answered'
            WHEN entry NOT LIKE '%"result":true,"step":"set aside"%' THEN NULL
            WHEN EXISTS (SELECT 1 FROM ledger WHERE run = runs.id AND entry LIKE '%"stage":"TRIAGED"%')
                THEN 'awaits-plan-approval'
            ELSE 'awaits-test-command'
         END FROM ledger WHERE run = runs.id ORDER BY seq DESC LIMIT 1),
        (SELECT MIN(deliveries.state) FROM delivery_runs JOIN deliveries ON deliveries.id = delivery
         WHERE run = runs.id AND deliveries.state IN ('running', 'cancelled', 'superseded', 'failed')),
        'interrupted')
WHERE receipt IS NULL;

UPDATE runs SET state = 'superseded'
WHERE state IN ('awaits-plan-approval', 'awaits-test-command') AND EXISTS (
    SELECT 1 FROM runs later
    WHERE LOWER(later.repository) = LOWER(runs.repository) AND later.number = runs.number
      AND later.started_at > runs.started_at AND later.kind IN ('atlas', 'weave'));

UPDATE runs SET state = 'rechecked'
WHERE kind = 'review' AND EXISTS (
    SELECT 1 FROM runs later
    WHERE LOWER(later.repository) = LOWER(runs.repository) AND later.number = runs.number
      AND later.started_at > runs.started_at AND later.kind = 'review' AND later.head = runs.head);

UPDATE runs SET state = 'proposed', proposal = (SELECT MIN(id) FROM proposals WHERE run = runs.id)
WHERE id IN (SELECT run FROM proposals);

UPDATE runs SET state = 'stale'
WHERE state = 'proposed' AND head <> (
    SELECT later.head FROM runs later
    WHERE LOWER(later.repository) = LOWER(runs.repository) AND later.number = runs.number
      AND later.started_at > runs.started_at AND later.kind = 'review'
    ORDER BY later.started_at DESC LIMIT 1);

UPDATE runs SET state = 'pushed'
WHERE proposal IS NOT NULL AND EXISTS (
    SELECT 1 FROM deliveries
    WHERE deliveries.repository = LOWER(runs.repository) AND SUBSTR(deliveries.head, 1, 12) = runs.proposal
      AND deliveries.number = runs.number);

-- These come last, so that the statements above look rows up by their pull request.
CREATE INDEX runs_of_state ON runs (state, started_at, id);
CREATE INDEX runs_of_verdict ON runs (verdict, started_at, id);
CREATE INDEX runs_of_kind ON runs (kind, started_at, id);
CREATE INDEX runs_of_proposal ON runs (proposal);
CREATE INDEX deliveries_of_state ON deliveries (state, seq);
