//! `atlasbot review`.

use std::fs;

use super::*;
use crate::support::write_files;

#[test]
fn without_a_model_the_floor_runs_and_the_verdict_says_what_was_left_out() {
    let project = calculator();
    project.commit(&[("calc.py", WITH_DOUBLE)]);
    let ran = project.run(&["review"]).exits(0).says("reviewing the last commit");
    let verdict = ran.stdout.lines().next().unwrap();
    assert!(verdict.starts_with("✔ VERIFIED") && verdict.contains("model"), "{ran}");
}

#[test]
fn a_broken_test_is_named_in_every_format() {
    let project = calculator();
    project.commit(&[("calc.py", BROKEN_SUM)]);
    let text = project.run(&["review"]).exits(1);
    assert!(text.stdout.starts_with("✘ UNVERIFIED") && text.stdout.contains("test_add"), "{text}");

    let json = receipt(&project.run(&["review", "--format", "json"]).exits(1));
    assert_eq!([&json["kind"], &json["status"]], ["review", "UNVERIFIED"]);
    assert!(json["findings"].to_string().contains("test_add"));

    let sarif = project.run(&["review", "--format", "sarif"]).exits(1).json();
    assert!(sarif["runs"][0]["results"].to_string().contains("test_add"));
}

#[test]
fn a_branch_is_reviewed_from_where_it_left_the_default_branch() {
    let project = calculator();
    let fork_point = project.git(&["rev-parse", "HEAD"]);
    project.commit(&[("NEWS.md", "Later work on main.\n")]);
    project.git(&["checkout", "-q", "-b", "topic", &fork_point]);
    project.commit(&[("README.md", "One.\n")]);
    let head = project.commit(&[("GUIDE.md", "Two.\n")]);

    let json = receipt(&project.run(&["review", "--format", "json"]).exits(0).says("against main"));
    assert_eq!([&json["base"], &json["head"], &json["policy_commit"]], [&fork_point, &head, &head]);
    assert_eq!(json["stats"]["files"], 2);
}

#[test]
fn uncommitted_changes_are_left_out_mentioned_and_untouched() {
    let project = calculator();
    project.commit(&[("calc.py", WITH_DOUBLE)]);
    write_files(&project.path(), &[("calc.py", BROKEN_SUM)]);
    let state = || {
        ["status --short --ignored", "for-each-ref", "worktree list"]
            .map(|command| project.git(&Vec::from_iter(command.split(' '))))
    };
    let before = state();

    project.run(&["review"]).exits(0).says("uncommitted changes");
    assert_eq!(state(), before);
    assert_eq!(fs::read_to_string(project.path().join("calc.py")).unwrap(), BROKEN_SUM);
}

#[test]
fn a_change_cannot_loosen_the_policy_of_its_base() {
    let project = calculator();
    project.commit(&[("calc.py", BROKEN_SUM), (SETTINGS, "[verify]\non_review = false\n")]);
    project.run(&["review", "--base", "HEAD^"]).exits(1).says("test_add");
}

#[test]
fn the_flag_is_over_the_environment_which_is_over_the_repository_and_the_operator() {
    let saved_on_windows = "\u{feff}[verify]\r\ncommand = 'false'\r\n[review]\r\nmax_comments = 2\r\nlanguage = 'German'\r\n";
    let project =
        Project::new(&[("calc.py", SUM), ("test_calc.py", TEST_SUM), (SETTINGS, saved_on_windows)]);
    project.commit(&[("calc.py", WITH_DOUBLE)]);
    let operator = "[review]\nmax_comments = 1\nlanguage = 'French'\ndrafts = true\n";
    write_files(&project.beside("data"), &[("config/atlasbot/config.toml", operator)]);

    let mut review =
        project.command(&["review", "--format", "json", "--verify-cmd", "python3 -m unittest"]);
    review.env("ATLASBOT_REVIEW__MAX_COMMENTS", "3").env("ATLASBOT_VERIFY__COMMAND", "exit 3");
    let json = receipt(&Ran::of(review.env("ATLASBOT_REVIEW__LANGUAGE", "")).exits(0));
    let policy = &json["policy"]["review"];
    assert_eq!(
        json!([policy["max_comments"], policy["language"], policy["drafts"]]),
        json!([3, "German", true])
    );
}

#[test]
fn repo_names_a_repository_from_anywhere() {
    let project = calculator();
    project.commit(&[("docs/guide.md", "Hello.\n")]);
    let mut review = project.command(&["review", "--repo", "repo/docs"]);
    Ran::of(review.current_dir(project.beside(""))).exits(0);
}

#[test]
fn a_model_that_talks_nonsense_or_has_no_key_is_a_gap() {
    let project = calculator();
    project.commit(&[("calc.py", WITH_DOUBLE)]);
    let babbler = Agent::default().script("security", "echo Lovely weather.");
    project.run_with(&babbler, &["review"]).exits(1).says("? UNVERIFIED").says("security");
    let mut keyless = project.command(&["review"]);
    Ran::of(keyless.env("ATLASBOT_MODEL__PROVIDER", "kimi")).exits(1).says("MOONSHOT_API_KEY");
}
