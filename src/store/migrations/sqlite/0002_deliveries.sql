CREATE TABLE deliveries (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    comment TEXT UNIQUE,
    event TEXT NOT NULL,
    repository TEXT NOT NULL,
    number BIGINT NOT NULL,
    work TEXT NOT NULL,
    head TEXT,
    -- Fair queueing between repositories: lower rounds go first.
    round BIGINT NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting',
    attempts BIGINT NOT NULL DEFAULT 0,
    cancelled BIGINT NOT NULL DEFAULT 0,
    -- Identifies the holder of the lease.
    token BIGINT,
    note TEXT,
    received_at BIGINT NOT NULL,
    -- When the latest attempt began.
    started_at BIGINT,
    -- The end of the back-off while waiting, and of the lease while running.
    due_at BIGINT NOT NULL,
    finished_at BIGINT
);
CREATE INDEX deliveries_in_line ON deliveries (repository, number, seq) WHERE finished_at IS NULL;
CREATE INDEX deliveries_last_round ON deliveries (repository, round) WHERE finished_at IS NULL;
CREATE INDEX deliveries_first_round ON deliveries (round) WHERE finished_at IS NULL;
CREATE INDEX deliveries_failed ON deliveries (seq) WHERE state = 'failed';

-- Apart from the row above, which is rewritten each time a lease is renewed.
CREATE TABLE payloads (
    seq INTEGER PRIMARY KEY REFERENCES deliveries (seq) ON DELETE CASCADE,
    body TEXT NOT NULL
);

CREATE TABLE chores (
    name TEXT PRIMARY KEY,
    done_at BIGINT NOT NULL
);

-- One row, which /readyz rewrites.
CREATE TABLE probe (filler TEXT NOT NULL);
INSERT INTO probe (filler) VALUES ('');
