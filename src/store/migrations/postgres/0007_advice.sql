-- A copy of each repository's advice, for the dashboard alone. `pieces` is a JSON array.
CREATE TABLE advice (
    repository TEXT PRIMARY KEY,
    pieces TEXT NOT NULL,
    noted_at BIGINT NOT NULL
);
