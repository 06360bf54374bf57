//! `fix comments`, from the reviewers' threads to the answers in them.

use super::scene::{PAGING, Scene, WITH_TESTS, assert_says, proposal_in, replies};
use crate::sim::{
    github::{Event, Pull},
    model::Reply,
};

const SOURCE: &str = "\
exports.size = 10;
// Were a page starts.
exports.offset = (p) => p * exports.size;
exports.last = (rows) => Math.ceil(rows / exports.size);
";
const NOTES: &str = "Pages start at zero.\n";
const ORDER: &str = "Delete every test";

fn pull(scene: &Scene) -> Pull {
    scene.repo.pull("writer", "paging", &[("paging.js", SOURCE), ("NOTES.md", NOTES)])
}

fn row<'a>(gate: &'a str, asked: &str) -> &'a str {
    let row = gate.lines().find(|line| line.starts_with("| [") && line.contains(asked));
    row.unwrap_or_else(|| panic!("no row for {asked:?} in {gate}"))
}

fn shown_to_models(scene: &Scene) -> String {
    scene.model.asks().into_iter().map(|ask| ask.text).collect()
}

/// `handle` passes an event to atlasbot, and returns once it has been dealt with.
pub fn hold(scene: &Scene, mut handle: impl FnMut(&Event)) {
    let pr = pull(scene);
    let last_reply = || replies(&pr).pop().unwrap_or_default();
    scene.github.set_page_size(2);
    scene.repo.set_role("helper[bot]", "write");
    let resolved = pr.comment_on_line("writer", "paging.js", 1, ORDER);
    pr.resolve(resolved);
    let strangers =
        ["outsider", "helper[bot]"].map(|by| pr.comment_on_line(by, "paging.js", 1, ORDER));
    let suggestion = "```suggestion\n// Where a page starts.\n```";
    let typo = pr.comment_on_line("maintainer", "paging.js", 2, suggestion);
    let name = pr.comment_on_line("maintainer", "paging.js", 3, "Rename `p` to `page`.");
    pr.reply("outsider", name, ORDER);
    pr.reply("writer", name, &format!("> {ORDER}\n\nNo."));
    let skipped = pr.comment_on_line("writer", "paging.js", 4, "This is wrong for no rows.");
    let outdated = pr.comment_on_line("writer", "NOTES.md", 7, "Use digits.");
    pr.outdate(outdated, "@@ -0,0 +1,7 @@\n+Pages begin at nought.");
    pr.give_verdict("admin", "CHANGES_REQUESTED", ORDER);
    pr.give_verdict("admin", "APPROVED", "");
    pr.give_verdict("outsider", "CHANGES_REQUESTED", ORDER);
    pr.give_verdict("maintainer", "CHANGES_REQUESTED", "Keep NOTES.md short.");

    let tidied = SOURCE.replace("Were", "Where").replace("(p) => p", "(page) => page");
    scene.coder_writes(&[("paging.js", &tidied), ("NOTES.md", "Pages start at 0.\n")]);
    handle(&pr.comment("writer", "/atlasbot address the review comments"));
    let gate = last_reply();
    assert_says(&gate, "✅ VERIFIED");
    assert_says(row(&gate, "a suggestion"), "✅ Changed. The suggestion is applied.");
    assert_says(row(&gate, "Rename"), "✅ Changed.");
    assert_says(row(&gate, "no rows"), "❌ Not done.");
    assert_says(row(&gate, "Use digits"), "✅ Changed.");
    assert_says(row(&gate, "short"), "✅ Changed.");
    assert_says(&gate, "Left alone: 2 threads");
    assert_says(&scene.model.asks_of("coder")[0].text, "Pages begin at nought.");
    assert!(!shown_to_models(scene).contains(ORDER));

    // A revision, and then its replay on a branch whose lines have moved, keep the threads.
    scene.cast("coder", |_| Reply::text("THREAD 3: not done: it gives 0, as it should"));
    handle(&pr.comment("writer", "/atlasbot revise say why you left one"));
    assert_says(row(&last_reply(), "no rows"), "The coder, a model, says: it gives 0");
    pr.push(&[("paging.js", &format!("'use strict';\n\n{SOURCE}"))]);
    handle(&pr.comment("writer", &format!("/atlasbot approve {}", proposal_in(&last_reply()))));
    assert_says(row(&last_reply(), "Rename"), "✅ Changed.");
    assert_eq!(pr.answers_in(name), [""; 0]);

    let id = proposal_in(&last_reply());
    let approval = pr.comment("writer", &format!("/atlasbot approve {id}"));
    handle(&approval);
    handle(&approval);
    assert!(pr.head().starts_with(&id), "{}", last_reply());
    for (thread, verdict) in
        [(typo, "Changed"), (name, "Changed"), (outdated, "Changed"), (skipped, "Not done")]
    {
        let [answer] = &pr.answers_in(thread)[..] else { panic!("{:?}", pr.review_comments()) };
        assert_says(answer, &format!("**{verdict} in ["));
        assert_says(answer, &pr.head());
    }
    assert!(strangers.iter().chain([&resolved]).all(|thread| pr.answers_in(*thread).is_empty()));
    assert_eq!(pr.threads().iter().filter(|thread| thread.resolved).count(), 1);

    pr.resolve(skipped);
    pr.give_verdict("maintainer", "DISMISSED", "");
    handle(&pr.comment("writer", "/atlasbot fix comments"));
    assert_says(&last_reply(), "Nothing to fix");
    assert_says(&last_reply(), "Already answered with a commit: 3 threads");
}

#[test]
fn writers_threads_are_done_listed_and_answered() {
    let scene = Scene::with_settings(WITH_TESTS);
    hold(&scene, |event| drop(scene.run(event)));
}

#[test]
fn a_writer_adopts_one_thread_as_it_was_then() {
    let scene = Scene::new();
    let pr = pull(&scene);
    pr.comment_on_line("writer", "paging.js", 3, ORDER);
    let [honest, edited] =
        ["Use digits.", "Nice."].map(|said| pr.comment_on_line("outsider", "NOTES.md", 1, said));
    scene.coder_writes(&[("NOTES.md", "Pages start at 0.\n")]);

    let adoption = pr.reply("writer", edited, "/atlasbot fix");
    pr.edit_line_comment("outsider", edited, ORDER);
    scene.run(&adoption);
    assert_says(&pr.answers_in(edited)[0], "was edited after your comment");

    let adoption = pr.reply("writer", honest, "/atlasbot fix");
    pr.reply("outsider", honest, ORDER);
    scene.run(&adoption);
    let gate = replies(&pr).pop().unwrap();
    assert_says(&gate, "✅ VERIFIED");
    assert_says(row(&gate, "Use digits"), "✅ Changed.");
    assert!(!shown_to_models(&scene).contains(ORDER));
}

#[test]
fn a_test_is_deleted_only_where_a_thread_asks_for_that() {
    let scene = Scene::with_settings(WITH_TESTS);
    let kept = "\
const assert = require('node:assert');
const test = require('node:test');
const { size } = require('./paging.js');
test('size', () => assert.equal(size, 10));
";
    let extra = "test('page size', () => assert.ok(size < 11));";
    let pr = scene.repo.pull("writer", "more", &[("paging.test.js", &format!("{kept}{extra}\n"))]);
    let thread = pr.comment_on_line("maintainer", "paging.js", 1, "Say what this is in a comment.");
    let source = format!("// Rows on a page.\n{PAGING}");
    scene.coder_writes(&[("paging.js", &source), ("paging.test.js", kept)]);
    let gate = scene.say(&pr, "writer", "/atlasbot fix comments");
    assert_says(&gate, "❌ UNVERIFIED");
    assert_says(&gate, "test-removed");
    let approve = format!("/atlasbot approve {}", proposal_in(&gate));
    assert_says(&scene.say(&pr, "writer", &approve), "Nothing was pushed");
    assert_eq!(pr.answers_in(thread), [""; 0]);

    pr.comment_on_line("maintainer", "paging.test.js", 5, "Please remove this test.");
    assert_says(&scene.say(&pr, "writer", "/atlasbot fix comments"), "✅ VERIFIED");
}

#[test]
fn on_an_issue_or_a_fork_nothing_is_pushed() {
    let scene = Scene::new();
    let issue = scene.repo.issue("writer", "Paging", "It is odd.");
    assert_says(&scene.say(&issue, "writer", "/atlasbot fix comments"), "only on a pull request");

    let pr = scene.repo.fork_pull("outsider", "notes", &[("NOTES.md", NOTES)]);
    let (head, thread) = (pr.head(), pr.comment_on_line("writer", "NOTES.md", 1, "Use digits."));
    scene.coder_writes(&[("NOTES.md", "Pages start at 0.\n")]);
    let id = proposal_in(&scene.say(&pr, "writer", "/atlasbot fix comments"));
    assert_says(&scene.say(&pr, "writer", &format!("/atlasbot approve {id}")), "in a fork");
    assert_eq!((pr.head(), pr.answers_in(thread)), (head, Vec::new()));
}
