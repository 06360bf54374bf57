//! A database left by any earlier version, with rows in it, is upgraded and still reads.

use std::fs;
use std::path::{Path, PathBuf};

use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use sqlx::migrate::Migrator;
use sqlx::{Connection, PgConnection, SqliteConnection};

use super::deployment::{Database, Deployment, conclusion, pull};
use crate::support::Ran;

const TOKEN: &str = "a-token-of-decent-length";

on_both_databases!(
    rows_of_every_version_survive_the_upgrade,
    work_that_version_3_left_unfinished_is_worked_off,
    runs_of_version_3_get_the_states_that_their_records_imply,
    a_database_from_a_newer_version_is_refused,
    many_processes_can_create_it_at_once,
);

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn names(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(source(folder)).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn migrate_to(deployment: &Deployment, version: i64) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let migrated = runtime.block_on(async {
        let dialect = if deployment.postgres.is_some() { "postgres" } else { "sqlite" };
        let mut migrator = Migrator::new(source("src/store/migrations").join(dialect)).await?;
        migrator.dangerous_set_table_name("atlasbot_migrations");
        if let Some(postgres) = &deployment.postgres {
            let mut connection = PgConnection::connect(&postgres.url()).await?;
            PostgresStorage::migrations().run(&mut connection).await?;
            return migrator.run_to(version, &mut connection).await;
        }
        fs::create_dir_all(deployment.path("data")).unwrap();
        let url = format!("sqlite:{}?mode=rwc", deployment.path("data/atlasbot.db").display());
        let mut connection = SqliteConnection::connect(&url).await?;
        SqliteStorage::migrations().run(&mut connection).await?;
        migrator.run_to(version, &mut connection).await
    });
    migrated.unwrap();
}

fn rows_of_every_version_survive_the_upgrade(database: Database) {
    let samples = names("tests/integration/server/samples");
    assert_eq!(samples, names("src/store/migrations/sqlite"), "each migration needs sample rows");
    assert_eq!(samples, names("src/store/migrations/postgres"));

    for last in 1..=samples.len() {
        let mut deployment = Deployment::new(database);
        for (version, sample) in (1..).zip(&samples[..last]) {
            migrate_to(&deployment, version);
            let rows = fs::read_to_string(source("tests/integration/server/samples").join(sample))
                .unwrap();
            rows.split_terminator(";\n").for_each(|insert| drop(deployment.sql(insert)));
        }

        let server = deployment.set("SERVER__ADMIN_TOKEN", TOKEN).serve(&["--no-workers"]);
        let get = |path| server.get(path, &[("authorization", &format!("Bearer {TOKEN}"))]).text;
        let overview = get("/dashboard");
        assert!(
            overview.contains("3f9c2ab71e04") && overview.contains("1.2k tokens, $0.50"),
            "{overview}"
        );
        assert_eq!(overview.contains("a sample fault"), last >= 2);
        assert_eq!(overview.contains("a sample trouble"), last >= 6);
        assert_eq!(overview.contains("/atlasbot apply 5d41402a"), last >= 7);
        let page = get("/dashboard/runs/6950000000000001");
        assert!(
            page.contains("INTENT_CAPTURED") && page.contains("approve 3f9c2ab71e04"),
            "{page}"
        );
    }
}

fn runs_of_version_3_get_the_states_that_their_records_imply(database: Database) {
    const ANSWER: &str = r#"{"event":{"type":"dispatched","role":"explainer","fault":null}}"#;
    const INTENT: &str = r#"{"result":{"order":{"coders":"one"}},"step":"intent"}"#;
    const TRIAGED: &str = r#"{"event":{"type":"entered","stage":"TRIAGED"}}"#;
    const PAUSE: &str = r#"{"result":true,"step":"set aside"}"#;
    let deployment = Deployment::new(database);
    migrate_to(&deployment, 3);
    // Each has its pull request, its delivery's state, its ledger, and its receipt's kind, head and candidate.
    let runs: [(u8, &str, &[&str], _, &str); 13] = [
        (1, "done", &[ANSWER], None, "answered"),
        (1, "cancelled", &[INTENT], None, "cancelled"),
        (1, "superseded", &[], None, "superseded"),
        (1, "done", &[], None, "interrupted"),
        (2, "done", &[INTENT, TRIAGED, PAUSE], None, "superseded"),
        (2, "done", &[INTENT, TRIAGED, PAUSE], None, "awaits-plan-approval"),
        (3, "done", &[INTENT, PAUSE], None, "awaits-test-command"),
        (4, "done", &[], Some(("review", "a", None)), "rechecked"),
        (4, "done", &[], Some(("review", "a", None)), "finished"),
        (4, "done", &[], Some(("atlas", "a", Some("b"))), "pushed"),
        (4, "done", &[], Some(("review", "b", None)), "finished"),
        (4, "done", &[], Some(("atlas", "b", Some("c"))), "stale"),
        (4, "done", &[], Some(("review", "d", None)), "finished"),
    ];
    for (at, (number, delivery, ledger, receipt, _)) in (10..).zip(runs) {
        let (kind, head, candidate) = receipt.unwrap_or_default();
        let (head, candidate) = (head.repeat(40), candidate.map(|digit| digit.repeat(40)));
        let json = serde_json::json!({"head": head, "candidate": candidate, "summary": "\0"});
        let judged = receipt.map_or("NULL, NULL".to_owned(), |_| format!("'{kind}', '{json}'"));
        deployment.sql(&format!("INSERT INTO runs (id, repository, number, started_at, kind, receipt) VALUES ('{at}', 'Acme/shop', {number}, {at}, {judged})"));
        deployment.sql(&format!(
            "INSERT INTO deliveries (id, event, repository, number, work, head, round, state, received_at, started_at, due_at, finished_at)
             VALUES ('{at}', 'event', 'acme/shop', {number}, 'request', '{head}', 0, '{delivery}', {at}, {at}, {at}, {at})"
        ));
        for entry in ledger {
            deployment.sql(&format!("INSERT INTO ledger (run, at, tokens, microdollars, entry) VALUES ('{at}', {at}, 0, 0, '{entry}')"));
        }
    }
    deployment.sql("INSERT INTO proposals VALUES ('Acme/shop', 4, 'cccccccccccc', '21', 21)");

    Ran::of(&mut deployment.command(&["queue"])).exits(0);
    assert_eq!(deployment.sql("SELECT state FROM runs ORDER BY id"), runs.map(|run| run.4));
    assert_eq!(deployment.sql("SELECT run FROM delivery_runs WHERE run <> delivery"), [""; 0]);
    assert_eq!(deployment.sql("SELECT run FROM delivery_runs").len(), runs.len());
}

/// Before migration 0004, a lease was a token and a deadline in the delivery's row.
fn work_that_version_3_left_unfinished_is_worked_off(database: Database) {
    let mut deployment = Deployment::new(database);
    migrate_to(&deployment, 3);
    let (jobs, workers, bytes, time) = match database {
        Database::Sqlite => ("Jobs", "Workers", "BLOB", ""),
        Database::Postgres => ("apalis.jobs", "apalis.workers", "BYTEA", "to_timestamp"),
    };
    deployment.sql(&format!(
        "INSERT INTO {workers} (id, worker_type, storage_name, last_seen)
         VALUES ('dead', 'atlasbot-runs', 'storage', {time}(1))"
    ));
    let (repo, soon) = (deployment.repo("acme/shop"), jiff::Timestamp::now().as_second() + 2);
    // Each has the delivery's state, attempts and token, and its job's status, worker and time.
    let unfinished = [
        ("queued", "'waiting', 0, NULL", "'Pending', NULL", 1),
        ("retrying", "'waiting', 2, NULL", "'Pending', NULL", soon),
        ("leased", "'running', 1, 42", "'Queued', 'dead'", 1),
    ];
    let pulls = unfinished.map(|(id, delivery, job, due)| {
        let pull = pull(&repo, id);
        let (number, body) = (pull.number, pull.opened().body().replace('\'', "''"));
        deployment.sql(&format!(
            "INSERT INTO deliveries
                (id, event, repository, number, work, round, received_at, due_at, state, attempts, token)
             VALUES ('{id}', 'pull_request', 'acme/shop', {number}, 'review', 0, 1, {due}000, {delivery})"
        ));
        deployment.sql(&format!(
            "INSERT INTO payloads (seq, body) SELECT seq, '{body}' FROM deliveries WHERE id = '{id}'"
        ));
        deployment.sql(&format!(
            r#"INSERT INTO {jobs} (id, job, job_type, run_at, status, lock_by)
               VALUES ('{number:026}', CAST('{{"work.v1":"{id}"}}' AS {bytes}), 'atlasbot-runs', {time}({due}), {job})"#
        ));
        pull
    });

    let _server = deployment.set("SERVER__LEASE_SECONDS", 8).serve(&[]);
    deployment.settle();
    assert_eq!(
        deployment.sql("SELECT id || ' ' || state || ' ' || attempts FROM deliveries ORDER BY seq"),
        ["queued done 1", "retrying done 3", "leased done 2"]
    );
    assert!(pulls.iter().all(|pull| conclusion(pull).as_deref() == Some("success")));
}

fn a_database_from_a_newer_version_is_refused(database: Database) {
    let deployment = Deployment::new(database);
    Ran::of(&mut deployment.command(&["queue"])).exits(0);
    deployment.sql("UPDATE atlasbot_migrations SET version = 999 WHERE version = 2");

    Ran::of(&mut deployment.command(&["queue"])).exits(2).says("a newer atlasbot");
}

fn many_processes_can_create_it_at_once(database: Database) {
    let deployment = Deployment::new(database);
    std::thread::scope(|scope| {
        for mut command in [(); 8].map(|()| deployment.command(&["queue"])) {
            scope.spawn(move || Ran::of(&mut command).exits(0));
        }
    });
}
