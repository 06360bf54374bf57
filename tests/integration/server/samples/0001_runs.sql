INSERT INTO runs (id, repository, number, started_at) VALUES ('6950000000000001', 'acme/shop', 7, 4102444800000);
INSERT INTO ledger (run, at, tokens, microdollars, entry) VALUES ('6950000000000001', 4102444800000, 1234, 500000,
    '{"format":1,"at":"2100-01-01T00:00:00Z","event":{"type":"entered","stage":"INTENT_CAPTURED"}}');
INSERT INTO proposals (repository, number, id, run, created_at) VALUES ('acme/shop', 7, '3f9c2ab71e04', '6950000000000001', 4102444800000);
INSERT INTO dismissals (repository, number, finding, at) VALUES ('acme/shop', 7, '0a1b2c3d', 4102444800000);
