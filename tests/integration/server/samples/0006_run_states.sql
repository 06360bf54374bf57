INSERT INTO runs (id, repository, number, started_at, kind, state, title, url, comment)
    VALUES ('6950000000000002', 'acme/shop', 7, 4102444800000, 'question', 'answered', 'Why?', 'https://github.com/acme/shop/pull/7', 'Because.');
INSERT INTO delivery_runs (delivery, run) VALUES ('sample-delivery', '6950000000000002');
INSERT INTO troubles (dependency, message, run, last_seen, times) VALUES ('model', 'a sample trouble', '6950000000000002', 4102444800000, 1);
