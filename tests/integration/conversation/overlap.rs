//! A workflow's jobs for one pull request can run at the same time.

use super::scene::{Scene, conclusion, off_by_one, summary};

#[test]
fn two_first_reviews_at_once_leave_one_summary_and_one_thread() {
    let scene = Scene::new();
    let pr = scene.pull();
    scene.critic_reports(&[off_by_one()]);
    scene.run_around(&pr.opened(), "security", || {
        scene.run(&pr.comment("writer", "@atlasbot review"));
    });
    assert_eq!((summary(&pr).history.len(), pr.threads().len()), (1, 1));
}

#[test]
fn a_slow_review_of_an_old_head_leaves_the_newer_summary_alone() {
    let scene = Scene::new();
    let pr = scene.pull();
    scene.run_around(&pr.opened(), "security", || {
        scene.run(&pr.push(&[("more.js", "exports.more = 1;\n")]));
    });
    assert!(summary(&pr).history.is_empty() && summary(&pr).body.contains(&pr.head()));
    assert!(scene.repo.checks().iter().all(|run| run.status == "completed"));
}

#[test]
fn a_dismissal_made_during_a_review_is_kept() {
    let scene = Scene::new();
    let pr = scene.pull();
    scene.critic_reports(&[off_by_one()]);
    scene.run(&pr.opened());
    scene.run_around(&pr.rerun("writer"), "security", || {
        scene.run(&pr.reply("writer", pr.threads()[0].id, "@atlasbot dismiss pages count from 0"));
    });
    assert!(summary(&pr).body.contains("1 dismissed") && summary(&pr).body.contains("✅"));
    assert_eq!(conclusion(&pr), "success");
}
