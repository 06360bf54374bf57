-- The git objects of the commits that a run's ledger names, so that any machine can resume it.
CREATE TABLE packs (
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    tip TEXT NOT NULL,
    pack BLOB NOT NULL,
    PRIMARY KEY (run, tip)
);
