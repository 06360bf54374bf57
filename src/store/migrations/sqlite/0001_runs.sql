CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    -- Null for a run on the command line.
    repository TEXT,
    number BIGINT,
    started_at BIGINT NOT NULL,
    -- The rest is null until the run has a receipt.
    kind TEXT,
    verdict TEXT,
    receipt TEXT
);
CREATE INDEX runs_started ON runs (started_at);

CREATE TABLE ledger (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    at BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    microdollars BIGINT NOT NULL,
    entry TEXT NOT NULL
);
CREATE INDEX ledger_of_run ON ledger (run, seq);
CREATE INDEX ledger_spend ON ledger (at, tokens, microdollars);

-- The next two mirror what is kept on GitHub, for the dashboard alone.
CREATE TABLE proposals (
    repository TEXT NOT NULL,
    number BIGINT NOT NULL,
    id TEXT NOT NULL,
    run TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (repository, number)
);

CREATE TABLE dismissals (
    repository TEXT NOT NULL,
    number BIGINT NOT NULL,
    finding TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (repository, number, finding)
);
