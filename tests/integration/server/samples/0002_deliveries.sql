INSERT INTO deliveries (id, event, repository, number, work, round, state, attempts, note, received_at, due_at, finished_at)
    VALUES ('sample-delivery', 'pull_request', 'acme/shop', 7, 'review', 0, 'failed', 5, 'a sample fault', 4102444800000, 4102444800000, 4102444800000);
INSERT INTO payloads (seq, body) SELECT seq, '{}' FROM deliveries;
