//! `fix ci` and `verify.checks` through the server.

use super::deployment::{Database, Deployment};
use crate::conversation::{fix_ci, reported};

#[test]
fn a_failure_of_ci_is_offered_repaired_and_pushed() {
    let scene = fix_ci::scene();
    let deployment = Deployment::of(&scene, Database::Sqlite);
    let _server = deployment.serve(&[]);
    fix_ci::hold(&scene, "check_suite", |event| deployment.play(event));
}

/// `play` returns only once the queue is empty, so a check that waits holds no worker.
#[test]
fn a_check_waits_for_ci_with_no_worker() {
    let scene = reported::scene();
    let deployment = Deployment::of(&scene, Database::Sqlite);
    let _server = deployment.serve(&[]);
    reported::hold(&scene, "check_run", |event| deployment.play(event));
    assert_eq!(deployment.sql("SELECT id FROM deliveries WHERE state <> 'done'"), [""; 0]);
}
