//! The simulator refuses what GitHub refuses. Without that, the tests that lean on it would prove little.

use std::process::Command;

use serde_json::{Value, json};

use super::{GitHub, Repo, Traffic};
use crate::support::{Project, Ran};

fn post(github: &GitHub, token: &str, path: &str, body: &Value) -> u16 {
    let agent =
        ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let request = agent.post(format!("{}/repos/acme/shop/{path}", github.api_url()));
    request
        .header("authorization", format!("Bearer {token}"))
        .send(body.to_string())
        .unwrap()
        .status()
        .as_u16()
}

fn numbered(changed: &[u32]) -> String {
    (1..=40)
        .map(|n| if changed.contains(&n) { format!("changed {n}\n") } else { format!("{n}\n") })
        .collect()
}

#[test]
fn one_anchor_outside_the_patch_refuses_the_whole_review() {
    let github = GitHub::start();
    let repo = github.repo("acme/shop", &[("a.txt", &numbered(&[])), ("b.txt", "b\n")]);
    let pr = repo.pull("writer", "change", &[("a.txt", &numbered(&[1, 40]))]);
    let review = |mut anchor: Value| {
        anchor["body"] = json!("Here.");
        let good = json!({"path": "a.txt", "line": 1, "body": "And here."});
        let body = json!({"commit_id": pr.head(), "event": "COMMENT", "body": "Two.", "comments": [good, anchor]});
        post(&github, &repo.workflow_token(), "pulls/1/reviews", &body)
    };

    for anchor in [
        json!({"path": "a.txt", "line": 0}),
        json!({"path": "a.txt", "line": 5}),
        json!({"path": "b.txt", "line": 1}),
        json!({"path": "a.txt", "start_line": 1, "line": 40}),
        json!({"path": "a.txt", "start_line": 2, "line": 2}),
    ] {
        assert_eq!(review(anchor.clone()), 422, "{anchor}");
    }
    assert!(pr.reviews().is_empty() && pr.review_comments().is_empty());
    assert_eq!(review(json!({"path": "a.txt", "start_line": 37, "line": 40, "side": "LEFT"})), 200);
    assert_eq!(pr.threads().len(), 2);
}

#[test]
fn sizes_and_permissions_are_enforced() {
    let github = GitHub::start();
    let repo = github.repo("acme/shop", &[("a.txt", "a\n")]);
    let pr = repo.pull("writer", "change", &[("a.txt", "b\n")]);
    let token = repo.workflow_token();

    let comment = |token: &str, length| {
        post(&github, token, "issues/1/comments", &json!({"body": "é".repeat(length)}))
    };
    assert_eq!(comment(&token, 65_536), 201);
    assert_eq!(comment(&token, 65_537), 422);
    assert_eq!(comment(&repo.read_only_token(), 1), 403);
    assert_eq!(comment(&github.repo("acme/other", &[]).workflow_token(), 1), 404);

    let check = |token: &str, annotations| {
        let annotation = json!({"path": "a.txt", "start_line": 1, "end_line": 1, "annotation_level": "notice", "message": "Here."});
        let output = json!({"title": "Title", "summary": "Summary", "annotations": vec![annotation; annotations]});
        post(
            &github,
            token,
            "check-runs",
            &json!({"name": "check", "head_sha": pr.head(), "output": output}),
        )
    };
    assert_eq!(check(&token, 50), 201);
    assert_eq!(check(&token, 51), 422);
    assert_eq!(check(&repo.token_of("writer", &[("checks", "write")]), 1), 403);

    github.revoke_tokens();
    assert_eq!(comment(&token, 1), 401);
}

/// Runs `git VERB URL REFSPEC` with the token. The verb may have options.
fn transfer(clone: &Project, repo: &Repo, token: &str, verb: &str, refspec: &str) -> Ran {
    let host = repo.github.web_url().replace("http://", &format!("http://x-access-token:{token}@"));
    let mut git = Command::new("git");
    git.args(verb.split(' ')).args([&format!("{host}/{}.git", repo.name), refspec]);
    git.current_dir(clone.path());
    Ran::of(
        git.env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("no_proxy", "*"),
    )
}

#[test]
fn pushes_need_a_token_that_may_write_that_ref() {
    let repo = GitHub::start().repo("acme/shop", &[("a.txt", "a\n")]);
    let pr = repo.pull("writer", "change", &[("a.txt", "b\n")]);
    repo.protect("main");
    let (clone, token) = (Project::new(&[]), repo.workflow_token());

    transfer(&clone, &repo, "wrong", "fetch", "main").exits(128);
    transfer(&clone, &repo, &repo.read_only_token(), "fetch", "refs/pull/1/head").exits(0);
    clone.git(&["reset", "--hard", "FETCH_HEAD"]);
    let commit = clone.commit(&[("a.txt", "c\n")]);

    transfer(&clone, &repo, &repo.read_only_token(), "push", "HEAD:change").says("403");
    transfer(&clone, &repo, &token, "push", "HEAD:main").exits(1).says("GH006");
    transfer(&clone, &repo, &token, "push", "HEAD:refs/pull/1/head").exits(1).says("hidden ref");
    transfer(&clone, &repo, &token, "push", "HEAD:change").exits(0);
    assert_eq!(pr.head(), commit);

    clone.commit(&[(".github/workflows/ci.yml", "on: push\n")]);
    transfer(&clone, &repo, &token, "push", "HEAD:refs/atlasbot/any")
        .exits(1)
        .says("`workflows` permission");
    assert!(repo.refs("refs/atlasbot/").is_empty());
}

#[test]
fn a_shallow_fetch_is_sent_only_the_commits_that_it_asks_for() {
    let repo = GitHub::start().repo("acme/shop", &[("a.txt", &numbered(&[]))]);
    for line in 1..=4 {
        repo.commit("main", &[("a.txt", &numbered(&[line]))]);
    }
    let (clone, token) = (Project::new(&[]), repo.read_only_token());
    let fetch = |verb| -> Traffic {
        transfer(&clone, &repo, &token, verb, "main:fetched").exits(0);
        repo.take_traffic()
    };

    let (shallow, rest, nothing) =
        (fetch("fetch --depth=2"), fetch("fetch --unshallow"), fetch("fetch"));
    assert_eq!([shallow.commits, rest.commits, nothing.commits], [2, 3, 0]);
    assert!(nothing.requests < shallow.requests && nothing.bytes < shallow.bytes);
}
