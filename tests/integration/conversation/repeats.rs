//! Repeating an event is harmless, and only our own markers say that it is a repeat.

use super::scene::{Scene, WITHOUT_TESTS, conclusion, off_by_one, replies, summary};
use crate::sim::{github::GitHub, model::Reply};

#[test]
fn a_repeated_event_or_a_re_run_job_writes_nothing_and_pays_no_model() {
    let scene = Scene::new();
    let pr = scene.pull();
    scene.critic_reports(&[off_by_one()]);
    scene.coder_writes(&[("README.md", "Pages start at 1.\n")]);
    let events = [
        pr.opened(),
        pr.comment("writer", "@atlasbot review"),
        pr.comment("writer", "@atlasbot document the pager"),
    ];
    for event in &events {
        scene.run(event);
    }
    let paid = scene.model_calls();
    scene.github.take_calls();

    for (event, attempt) in events.iter().flat_map(|event| [(event, "1"), (event, "2")]) {
        let env = [("GITHUB_RUN_ATTEMPT", attempt)];
        scene.run_with(event, &scene.repo.workflow_token(), &env).ran.exits(0);
    }
    let mut writes = scene.github.calls();
    writes.retain(|call| call.method != "GET");
    writes.retain(|call| !call.path.ends_with("/reactions") && !call.path.ends_with("/graphql"));
    assert!(writes.is_empty(), "{writes:#?}");
    assert_eq!((scene.model_calls(), pr.threads().len(), replies(&pr).len()), (paid, 1, 1));
}

#[test]
fn a_result_with_a_gap_is_tried_again() {
    let scene = Scene::new();
    let pr = scene.pull();
    scene.cast("security", |_| Reply::text("Nonsense."));
    scene.run(&pr.opened());
    assert_eq!(conclusion(&pr), "neutral");
    scene.cast("security", Reply::neutral);
    scene.run(&pr.opened());
    assert_eq!((conclusion(&pr).as_str(), summary(&pr).history.len()), ("success", 1));
}

#[test]
fn a_re_run_job_still_fails_under_fail_closed() {
    let scene = Scene::with_settings(&format!("fail_closed = true\n{WITHOUT_TESTS}"));
    let pr = scene.pull();
    scene.critic_reports(&[off_by_one()]);
    for _ in 0..2 {
        scene.run_with(&pr.opened(), &scene.repo.workflow_token(), &[]).ran.exits(1);
    }
    assert_eq!((conclusion(&pr).as_str(), pr.checks().len()), ("failure", 1));
}

#[test]
fn the_re_run_button_reviews_again_for_a_writer_alone() {
    let scene = Scene::new();
    let pr = scene.pull();
    scene.run(&pr.opened());
    scene.critic_reports(&[off_by_one()]);
    scene.run(&pr.rerun("outsider"));
    assert_eq!(pr.checks().len(), 1);
    scene.run(&pr.rerun("writer"));
    assert_eq!((conclusion(&pr).as_str(), pr.checks().len()), ("neutral", 2));
}

#[test]
fn a_marker_in_anyone_elses_comment_is_not_trusted() {
    let scene = Scene::new();
    let pr = scene.pull();
    scene.run(&pr.opened());
    let ours = summary(&pr);
    pr.delete_comment(ours.id);
    // The second is a person, whose login is ours less its `[bot]`.
    for author in ["outsider", "github-actions"] {
        pr.comment(author, &ours.body);
    }
    let paid = scene.model_calls();
    scene.run(&pr.opened());
    assert!(scene.model_calls() > paid);
    assert_ne!(summary(&pr).id, ours.id);
    assert!(pr.comments().iter().all(|comment| comment.history.is_empty()));
}

#[test]
fn a_damaged_marker_costs_a_whole_review_and_no_second_thread() {
    let scene = Scene::new();
    let pr = scene.pull();
    scene.critic_reports(&[off_by_one()]);
    scene.run(&pr.opened());
    pr.edit_comment("writer", summary(&pr).id, "<!-- atlasbot:summary v1 garbled -->\nEdited.");
    scene.run(&pr.opened());
    assert_eq!((summary(&pr).history.len(), pr.threads().len()), (2, 1));
}

#[test]
fn our_comments_are_found_on_later_pages_of_an_enterprise_server() {
    let scene = Scene::on(GitHub::enterprise(), WITHOUT_TESTS);
    scene.github.set_page_size(2);
    let pr = scene.pull();
    for _ in 0..5 {
        pr.comment("outsider", "Any news?");
    }
    scene.critic_reports(&[off_by_one()]);
    scene.run(&pr.opened());
    let permalink = format!("({}/acme/shop/blob/", scene.github.web_url());
    assert!(summary(&pr).body.contains(&permalink));

    scene.critic_reports(&[]);
    scene.run(&pr.push(&[("paging.js", "exports.size = 10;\nexports.done = true;\n")]));
    assert!(pr.threads()[0].resolved && summary(&pr).history.len() == 1);
}
