//! What only a whole process can show of the sandbox.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::{Project, Ran};

#[test]
fn a_test_can_read_our_files_only_when_the_sandbox_is_off() {
    let project = Project::new(&[("app.py", "")]);
    let planted = project.beside("secret.txt");
    fs::write(&planted, "planted").unwrap();
    let test = format!(
        "import pytest\n\ndef test_secret():\n    pytest.raises(OSError, open, {planted:?})\n"
    );
    project.commit(&[("test_secret.py", &test)]);

    for (mode, status) in [("bubblewrap", 0), ("landlock", 0), ("none", 1)] {
        let mut review = project.command(&[
            "review",
            "--base",
            "HEAD^",
            "--verify-cmd",
            "pytest",
            "--format",
            "json",
        ]);
        review.env("ATLASBOT_SANDBOX__MODE", mode);
        assert_eq!(Ran::of(&mut review).exits(status).json()["sandbox"], mode);
    }
}

#[test]
fn a_job_and_its_temporary_folder_go_with_us_even_if_we_are_killed_outright() {
    for (index, mode) in ["bubblewrap", "landlock", "none"].into_iter().enumerate() {
        let project = Project::new(&[("app.py", "")]);
        project.commit(&[("app.py", "pass\n")]);
        // The length of the sleep tells this test's process from any other.
        let seconds = format!("300.{}{index}", std::process::id());
        let litter = "mkdir -p $TMPDIR/read-only/inside; chmod 500 $TMPDIR/read-only";
        let kept = project.beside("kept");
        fs::create_dir_all(kept.join("inside")).unwrap();
        fs::set_permissions(&kept, fs::Permissions::from_mode(0o500)).unwrap();
        let link = format!("ln -s '{}' $TMPDIR/link", kept.display());
        let command = format!("{link} && {litter}; (setsid sleep {seconds} &); sleep 300");
        let mut review = project.command(&["review", "--base", "HEAD^", "--verify-cmd", &command]);
        review.env("ATLASBOT_SANDBOX__MODE", mode).env("TMPDIR", project.beside(""));
        let mut review = review.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();

        let started = eventually(|| is_sleeping(&seconds));
        let folders = littered_folders(&project.beside(""));
        review.kill().unwrap();
        review.wait().unwrap();
        assert!(started, "{mode}: the command never started");
        assert!(eventually(|| !is_sleeping(&seconds)), "{mode}: it outlived us");
        assert!(!folders.is_empty(), "{mode}: the job had no folder");
        assert!(eventually(|| !folders.iter().any(|it| it.exists())), "{mode}: its folder stayed");
        assert!(kept.join("inside").exists(), "{mode}: a link was followed");
        assert_eq!(fs::metadata(&kept).unwrap().permissions().mode() & 0o777, 0o500, "{mode}");
        fs::set_permissions(&kept, fs::Permissions::from_mode(0o700)).unwrap();
    }
}

/// The folders in `parent` of the jobs that have begun to run the test's command.
fn littered_folders(parent: &Path) -> Vec<PathBuf> {
    let folders = fs::read_dir(parent).unwrap().flatten().map(|entry| entry.path());
    folders.filter(|folder| folder.join("tmp/read-only").exists()).collect()
}

fn is_sleeping(seconds: &str) -> bool {
    let wanted = format!("sleep\0{seconds}\0");
    let mut processes = fs::read_dir("/proc").unwrap().flatten();
    processes.any(|entry| {
        fs::read(entry.path().join("cmdline")).is_ok_and(|line| line == wanted.as_bytes())
    })
}

fn eventually(condition: impl Fn() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    true
}
