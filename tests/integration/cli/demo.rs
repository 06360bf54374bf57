//! `atlasbot demo`.

use std::fs;

use tempfile::TempDir;

use super::Ran;
use crate::support::atlasbot;

fn assert_tells_the_whole_story(language: &str) {
    let folder = TempDir::new().unwrap();
    let mut demo = atlasbot(&folder.path().join("data"));
    demo.args(["demo", "--language", language]).env("TMPDIR", folder.path());
    // Whatever the user has configured takes no part.
    demo.env("ATLASBOT_AGENT__COMMAND", "false").env("ATLASBOT_VERIFY__COMMAND", "false");
    let ran = Ran::of(&mut demo).exits(0).says("Changes behaviour that");

    let mut rest = ran.stdout.as_str();
    for beat in [
        "SCRIPTED",
        "✘ UNVERIFIED",
        "as a regression",
        "✔ VERIFIED",
        "Approved",
        "your own repository",
    ] {
        rest = rest.split_once(beat).unwrap_or_else(|| panic!("no {beat:?} in its place: {ran}")).1;
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0, "it left files behind");
}

#[test]
fn in_python() {
    assert_tells_the_whole_story("python");
}

#[test]
fn in_rust() {
    assert_tells_the_whole_story("rust");
}

#[test]
fn with_nothing_to_run_tests_it_says_what_to_install() {
    let folder = TempDir::new().unwrap();
    Ran::of(atlasbot(folder.path()).arg("demo").env("PATH", folder.path()))
        .exits(2)
        .says("python3");
}
