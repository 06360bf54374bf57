INSERT INTO advice (repository, noted_at, pieces) VALUES ('acme/shop', 4102444800000,
    '[{"id":"5d41402a","title":"`test_total` keeps failing","evidence":"It failed in 3 runs.\n2026-03-01 in #4: `KeyError`","cure":"Repair it.","command":"apply 5d41402a"}]');
