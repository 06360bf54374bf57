//! `atlas`, and what can become of its proposal.

use std::fs::{self, File};

use super::*;
use crate::support::write_files;

const REQUEST: &str = "add a function that doubles";

/// Runs atlas, and gives the candidate commit.
fn propose(project: &Project, agent: &Agent, code: i32) -> String {
    let ran = project.run_with(agent, &["atlas", REQUEST, "--format", "json"]).exits(code);
    receipt(&ran)["candidate"].as_str().unwrap().to_owned()
}

fn head(project: &Project) -> String {
    project.git(&["rev-parse", "HEAD"])
}

#[test]
fn nothing_moves_until_the_proposal_is_approved_by_name() {
    let project = calculator();
    let before = head(&project);
    let candidate = propose(&project, &honest_coder(), 0);
    let id = &candidate[..12];
    project.run(&["status"]).exits(0).says(id).says(REQUEST);
    project
        .run(&["status", id])
        .exits(0)
        .says("+def double")
        .says(&format!("atlasbot approve {id}"));
    project.run(&["approve"]).exits(2).says(&format!("atlasbot approve {id}"));
    assert_eq!((head(&project), project.git(&["status", "--short"])), (before, String::new()));

    // The proposal lives in the repository, and is kept from its garbage collector.
    fs::remove_dir_all(project.beside("data")).unwrap();
    project.git(&["gc", "-q", "--prune=now"]);
    project.run(&["approve", id]).exits(0);
    assert_eq!(fs::read_to_string(project.path().join("calc.py")).unwrap(), WITH_DOUBLE);
    project.run(&["approve", &candidate]).exits(0).says("already");
    project.run(&["status"]).exits(0).says("No proposal");
    assert_eq!((head(&project), project.git(&["status", "--short"])), (candidate, String::new()));
}

#[test]
fn an_unverified_proposal_needs_the_flag() {
    let project = calculator();
    let candidate = propose(&project, &honest_coder().script("security", "echo What?"), 1);
    project.run(&["approve", &candidate]).exits(1).says("--unverified");
    assert_ne!(head(&project), candidate);
    project.run(&["approve", &candidate, "--unverified"]).exits(0);
    assert_eq!(head(&project), candidate);
}

#[test]
fn approval_overwrites_no_work() {
    let project = calculator();
    let candidate = propose(&project, &honest_coder(), 0);
    for (file, fix) in [("test_double.py", "move it away"), ("test_calc.py", "commit or stash")] {
        write_files(&project.path(), &[(file, "# mine\n")]);
        project.run(&["approve", &candidate]).exits(2).says(fix);
        assert_eq!(fs::read_to_string(project.path().join(file)).unwrap(), "# mine\n");
    }
    assert_ne!(head(&project), candidate);
    project.run(&["status"]).says(&candidate[..12]);
}

#[test]
fn after_head_has_moved_the_proposal_is_replayed_under_a_new_id() {
    let project = calculator();
    let stale = propose(&project, &honest_coder(), 0);
    let moved = project.commit(&[("README.md", "Meanwhile.\n")]);
    let replay =
        project.run_with(&Agent::default(), &["approve", &stale, "--format", "json"]).exits(1);
    let fresh = receipt(&replay)["candidate"].as_str().unwrap().to_owned();
    assert_eq!(head(&project), moved);

    project.run(&["approve", &stale]).exits(2);
    project.run(&["approve", &fresh]).exits(0);
    assert_eq!((head(&project), project.git(&["rev-parse", "HEAD^"])), (fresh, moved));
}

#[test]
fn a_conflict_names_the_file() {
    let project = calculator();
    let stale = propose(&project, &honest_coder(), 0);
    let moved = project.commit(&[("calc.py", &format!("{SUM}\n\nZERO = 0\n"))]);
    project.run(&["approve", &stale]).exits(1).says("conflicts with HEAD in calc.py");
    assert_eq!(head(&project), moved);
}

#[test]
fn revise_replaces_the_proposal_and_reject_drops_it() {
    let project = calculator();
    let first = propose(&project, &honest_coder(), 0);
    project.run(&["revise", "say so in the notes"]).exits(2).says("API_KEY");
    project.run(&["status"]).says(&first[..12]);

    let script = r#"case $packet in *"say so in the notes"*) echo Doubles. > NOTES.md ;; esac"#;
    let reviser = Agent::default().script("coder", script);
    let revised = project
        .run_with(&reviser, &["revise", &first[..12], "say so in the notes", "--format", "json"]);
    let second = receipt(&revised.exits(0))["candidate"].as_str().unwrap().to_owned();
    assert_eq!(
        project.git(&["diff", "--name-only", "HEAD", &second]),
        "NOTES.md\ncalc.py\ntest_double.py"
    );
    project.run(&["approve", &first]).exits(2);

    project.run(&["reject"]).exits(0).says(&second[..12]);
    project.run(&["approve", &second]).exits(2);
    assert_eq!(project.git(&["for-each-ref", "refs/atlasbot/proposals/"]), "");
}

#[test]
fn a_coder_that_edits_nothing_leaves_no_proposal() {
    let project = calculator();
    let ran = project.run_with(&Agent::default(), &["atlas", REQUEST, "--format", "json"]).exits(1);
    assert_eq!(receipt(&ran)["candidate"], Value::Null);
    assert_eq!(project.run(&["status", "--format", "json"]).exits(0).json()["waiting"], json!([]));
}

#[test]
fn a_request_can_come_from_a_file_saved_on_windows() {
    let project = calculator();
    let file = project.beside("request.txt");
    fs::write(&file, format!("\u{feff}{REQUEST}\r\nscope: calc.py test_double.py\r\n")).unwrap();
    let mut atlas = project.command(&["atlas", "-", "--format", "json"]);
    atlas.env("ATLASBOT_AGENT__COMMAND", honest_coder().command()).stdin(File::open(file).unwrap());
    assert_eq!(receipt(&Ran::of(&mut atlas).exits(0))["request"]["text"], REQUEST);
}
