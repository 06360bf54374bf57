//! The git layer against real repositories.

mod clones;
mod first_checkout;
mod merge;
mod repack;
mod staging;
mod visible_history;

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    process::Command,
};

use super::{testing::Scratch, *};
use crate::domain::{
    diff::{Content, FileStatus},
    id::Sha,
    proposal::{Approval, Approved, Proposal, Target},
    receipt::{Receipt, RunKind},
    testing::receipt,
};

fn write(path: &str, content: &str) -> Edit {
    Edit::Write { path: path.to_owned(), content: content.into() }
}

fn proposal(head: &Sha, candidate: &Sha) -> Proposal {
    let blank = receipt(RunKind::Atlas);
    let (head, candidate, created) = (head.clone(), Some(candidate.clone()), blank.started);
    Proposal::new(Target::Local, Receipt { head, candidate, ..blank }, created).unwrap()
}

fn approved(head: &Sha, candidate: &Sha) -> Approved {
    let proposal = proposal(head, candidate);
    let given = proposal.created;
    let approval = Approval { id: proposal.id(), target: Target::Local, unverified: false, given };
    proposal.approve(&approval, head, given).unwrap()
}

#[test]
fn a_diff_tells_each_kind_of_file_apart_whatever_the_attributes_say() {
    let scratch = Scratch::new();
    let base = scratch.commit(&[
        (".gitattributes", "* -diff\n"),
        ("café\t.py", "one\r\ntwo"),
        ("gone.py", "gone\n"),
        ("old.py", "moved\nas\nit\nis\n"),
    ]);
    fs::rename(scratch.path("old.py"), scratch.path("new.py")).unwrap();
    fs::remove_file(scratch.path("gone.py")).unwrap();
    symlink("new.py", scratch.path("link")).unwrap();
    let head = scratch.commit(&[("café\t.py", "one\r\n2"), ("image", "\0\x01")]);

    let diff = scratch.repo.diff(&base, &head).unwrap();
    let file = |path| diff.file(path).unwrap();
    assert_eq!(file("café\t.py").added().collect::<Vec<_>>(), [(2, "2")]);
    assert_eq!(file("café\t.py").hunks[0].to_string(), "@@ -1,2 +1,2 @@\n one\n-two\n+2\n");
    assert_eq!(file("gone.py").removed().collect::<Vec<_>>(), [(1, "gone")]);
    assert_eq!(file("new.py").status, FileStatus::Renamed { from: "old.py".into() });
    assert_eq!((file("image").content, file("link").content), (Content::Binary, Content::Symlink));
    assert_eq!(diff.stats().to_string(), "+1 −2");
}

#[test]
fn links_are_followed_only_inside_the_commit() {
    let scratch = Scratch::new();
    scratch.commit(&[("AGENTS.md", "\u{feff}Be brief."), ("docs/index.md", "")]);
    symlink("../AGENTS.md", scratch.path("docs/CLAUDE.md")).unwrap();
    symlink("../AGENTS.md", scratch.path("outside")).unwrap();
    symlink("loop", scratch.path("loop")).unwrap();
    let head = scratch.commit(&[]);

    let read = |path| scratch.repo.read_text(&head, path).unwrap();
    assert_eq!(read("docs/CLAUDE.md").as_deref(), Some("Be brief."));
    for path in ["outside", "loop", "docs", "../AGENTS.md", "/AGENTS.md", "AGENTS.md/x", ""] {
        assert_eq!(read(path), None, "{path}");
    }
}

#[test]
fn composing_swaps_files_for_folders_and_back() {
    let scratch = Scratch::new();
    let base = scratch.commit(&[("a", "file"), ("b/c", "inside"), ("b.txt", ""), ("d/e", "")]);
    let repo = &scratch.repo;
    let remove = |path: &str| Edit::Remove { path: path.to_owned() };
    let swapped = [remove("b/c"), write("b", ""), write("a/x", ""), remove("d/e"), remove("no/no")];
    let head = repo.compose(&base, &swapped).unwrap();
    assert_eq!(repo.files(&head).unwrap(), ["a/x", "b", "b.txt"]);

    let take = |path: &str| Edit::Take { path: path.to_owned(), from: base.clone() };
    let back = repo.compose(&head, &["a", "a/x", "b/c", "d/e"].map(take)).unwrap();
    assert_eq!(repo.tree_of(&back).unwrap(), repo.tree_of(&base).unwrap());
    assert!(repo.compose(&base, &[write("../x", "")]).is_err());
    assert!(repo.compose(&base, &[write(".git/config", "")]).is_err());
}

#[test]
fn a_worktree_commits_the_edits_and_nothing_else() {
    let scratch = Scratch::new();
    let base = scratch.commit(&[("keep.py", "1"), ("drop.py", "2")]);
    let worktree = scratch.checkout(&base);
    let at = |path| worktree.path().join(path);
    let status = Command::new("git").args(["status", "-s"]).current_dir(at("")).output().unwrap();
    assert!(status.status.success() && status.stdout.is_empty(), "{status:?}");

    fs::write(at("from-setup.lock"), "").unwrap();
    worktree.overlook_untracked().unwrap();
    fs::write(at("keep.py"), "3").unwrap();
    fs::remove_file(at("drop.py")).unwrap();
    fs::write(at("run"), "crlf\r\n").unwrap();
    fs::set_permissions(at("run"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::write(at("keep.pyc"), "").unwrap();
    Repo::init(&at("nested")).unwrap();
    fs::write(at("nested/file"), "").unwrap();
    fs::write(at(".git"), "gitdir: /nowhere").unwrap();
    let head = worktree.commit(&base, "Edit").unwrap();

    assert_eq!(scratch.repo.files(&head).unwrap(), ["keep.py", "run"]);
    let patch = scratch.repo.patch(&base, &head).unwrap();
    assert!(patch.contains("new file mode 100755"));
    assert!(patch.contains("+crlf\r\n") && patch.contains("+3\n"), "{patch}");
    assert_eq!(scratch.repo.resolve("HEAD").unwrap(), base);

    worktree.reset(&base).unwrap();
    assert!(at("drop.py").exists() && !at("run").exists());
}

#[test]
fn a_replay_keeps_both_changes_or_names_the_conflict() {
    let scratch = Scratch::new();
    let repo = &scratch.repo;
    let base = scratch.commit(&[("a", "1\n"), ("b", "1\n")]);
    let [ours, apart, clash] = [("a", "2\n"), ("b", "2\n"), ("a", "3\n")]
        .map(|(path, content)| repo.compose(&base, &[write(path, content)]).unwrap());

    let replayed = repo.replay([&base, &ours], &apart).unwrap().unwrap();
    assert!(repo.is_ancestor(&apart, &replayed).unwrap());
    assert_eq!(repo.diff(&base, &replayed).unwrap().paths().collect::<Vec<_>>(), ["a", "b"]);
    assert_eq!(repo.replay([&base, &ours], &clash).unwrap(), Err(Conflict(vec!["a".into()])));
}

#[test]
fn a_fast_forward_loses_nothing_of_the_users() {
    let scratch = Scratch::new();
    let base = scratch.commit(&[("a", "1")]);
    let candidate = scratch.repo.compose(&base, &[write("a", "2"), write("new", "")]).unwrap();
    let forward = || scratch.repo.fast_forward(&approved(&base, &candidate));

    fs::write(scratch.path("a"), "edited").unwrap();
    assert!(forward().unwrap_err().to_string().contains("uncommitted"));
    fs::write(scratch.path("a"), "1").unwrap();
    fs::write(scratch.path("new"), "mine").unwrap();
    assert!(forward().unwrap_err().to_string().contains("untracked"));
    assert_eq!(fs::read_to_string(scratch.path("a")).unwrap(), "1");

    fs::remove_file(scratch.path("new")).unwrap();
    forward().unwrap();
    assert_eq!(scratch.repo.resolve("main").unwrap(), candidate);
    assert!(scratch.repo.is_clean().unwrap());
}

#[test]
fn a_proposal_stored_by_one_machine_is_pushed_by_another() {
    let scratch = Scratch::new();
    let base = scratch.commit(&[("a", "1")]);
    let candidate = scratch.repo.compose(&base, &[write("a", "2")]).unwrap();
    let origin = Repo::mirror(&scratch.beside("origin")).unwrap();
    let remote = Remote { url: origin.dir().display().to_string(), token: "".into() };
    scratch.repo.send(&remote, &format!("{base}:refs/heads/-x"), None).unwrap();
    let proposal = proposal(&base, &candidate);
    scratch.repo.records(Some(remote.clone())).propose(&proposal).unwrap();

    let other = Repo::mirror(&scratch.beside("other")).unwrap();
    let records = other.records(Some(remote.clone()));
    assert_eq!(records.proposals(&Target::Local).unwrap(), std::slice::from_ref(&proposal));
    let push = |branch| other.push(&remote, branch, &approved(&base, &candidate));
    push("-x").unwrap();
    assert_eq!(origin.resolve("refs/heads/-x").unwrap(), candidate);
    assert!(matches!(push("-x"), Err(PushError::Moved)));
    assert!(matches!(push("deleted"), Err(PushError::Moved)));

    records.withdraw(&proposal).unwrap();
    assert_eq!(records.proposals(&Target::Local).unwrap(), []);
}
