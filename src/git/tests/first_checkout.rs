//! The first checkout of a tree, against one that libgit2 makes alone.

use std::{fs, os::unix::fs::symlink, path::Path, process::Command};

use git2::{ObjectType, Oid, Repository, build::CheckoutBuilder};

use crate::{
    domain::id::Sha,
    git::{
        commits::{undated_signature, write},
        first_checkout::fill,
        oid,
        testing::{Scratch, git},
        tree::tree,
    },
};

/// Each file's name, kind, mode and checksum.
fn contents(folder: &Path) -> String {
    let script = "find . -mindepth 1 -name .git -prune -o -printf '%p %M %l\n' -type f \
                  -exec cksum {} + | LC_ALL=C sort";
    let listed = Command::new("sh").args(["-c", script]).current_dir(folder).output().unwrap();
    listed.stdout.escape_ascii().to_string()
}

fn staged(folder: &Path) -> String {
    git(folder, &["ls-files", "--stage"])
}

/// Whether `commit` is checked out without falling back on libgit2 for all of it.
fn fills(scratch: &Scratch, commit: &Sha) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let fresh = Repository::init(folder.path().join("tree")).unwrap();
    fresh.set_odb(&scratch.repo.reopen().unwrap().odb().unwrap()).unwrap();
    let is_filled = fill(&fresh, &tree(&fresh, commit).unwrap()).is_ok();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "something was written outside");
    is_filled
}

#[test]
fn the_files_and_the_index_are_those_that_libgit2_would_write() {
    for attributes in [
        "* text=auto\n",
        "\u{feff}run.bat eol=crlf\r\n  *.[ch] ident\n# * eol=crlf\n",
        "[attr]windows text eol=crlf\n*.bat windows\n",
        "lib/** eol=crlf\n",
        "a\u{a0}b.cmd eol=crlf\n",
    ] {
        let scratch = Scratch::new();
        let nothing = scratch.commit(&[(".gitattributes", attributes)]);
        for link in ["#link", "!link", " link", "*"] {
            symlink("lib", scratch.path(link)).unwrap();
        }
        scratch.commit(&[("run.bat", "a\nb\n"), ("lib/a.c", "$Id$\n"), ("lib.sh", ""), ("é", "e")]);
        scratch.commit(&[("a\u{a0}b.cmd", "a\n")]);
        let chmod = Command::new("chmod").arg("+x").arg(scratch.path("lib.sh")).status();
        assert!(chmod.unwrap().success());
        let head = scratch.commit(&[("lib/deep/er/b.txt", "b\n"), ("lib/run.bat", "c\n")]);
        assert!(fills(&scratch, &head), "{attributes}");

        let (ours, theirs) = (scratch.checkout(&head), scratch.checkout(&nothing));
        theirs.reset(&head).unwrap();
        assert!(contents(ours.path()).contains("./lib.sh -rwx"));
        assert_eq!(contents(ours.path()), contents(theirs.path()), "{attributes}");
        assert_eq!(staged(ours.path()), staged(theirs.path()));
        // This command trusts the index's record of each file, and does not refresh it.
        assert_eq!(git(ours.path(), &["diff-files", "--name-only"]), "");
    }
}

#[test]
fn a_tree_with_a_forbidden_name_is_refused() {
    let scratch = Scratch::new();
    let start = scratch.commit(&[("config", "text\n")]);
    let store = scratch.repo.reopen().unwrap();
    let inner = tree(&store, &start).unwrap().id();
    for (name, is_allowed) in
        [("..", false), ("a/../..", false), (".GIT", false), ("git~1", false), (".github", true)]
    {
        let raw = [format!("40000 {name}\0").as_bytes(), inner.as_bytes()].concat();
        let outer = store.odb().unwrap().write(ObjectType::Tree, &raw).unwrap();
        let commit = write(&store, outer, &[], "Odd", &undated_signature().unwrap()).unwrap();
        assert_eq!(fills(&scratch, &commit), is_allowed, "{name}");
        let checkout = scratch.repo.checkout(&commit, &scratch.beside("worktrees"));
        assert_eq!(checkout.is_ok(), is_allowed, "{name}");
    }
}

#[test]
fn an_odd_tree_ends_as_it_would_with_libgit2_alone() {
    let scratch = Scratch::new();
    let start = scratch.commit(&[("config", "text\n")]);
    let store = scratch.repo.reopen().unwrap();
    let outside = tempfile::tempdir().unwrap();
    let blob = |bytes: &[u8]| store.blob(bytes).unwrap();
    let (folder, file) = (tree(&store, &start).unwrap().id(), blob(b"a\n"));
    let link = blob(outside.path().to_str().unwrap().as_bytes());
    let pin = oid(&start);
    let trees: [[(&[u8], Oid); 2]; 12] = [
        [(b"100644 caf\xe9", file), (b"40000 \xff", folder)],
        [(b"100644 a\xfe", file), (b"120000 a\xff", link)],
        [(b"100644 A", file), (b"100755 a", link)],
        [(b"40000 A", folder), (b"40000 a", folder)],
        [(b"120000 A", link), (b"40000 a", folder)],
        [(b"120000 A", link), (b"120000 a", link)],
        [(b"160000 a", pin), (b"100644 a.txt", file)],
        [(b"160000 A", pin), (b"40000 a", folder)],
        [(b"100664 a", file), (b"100775 b", file)],
        [(b"100600 a", file), (b"100700 b", file)],
        [(b"100644 .a.bat", file), (b"100644 .gitattributes", blob(b"*.bat eol=crlf\n"))],
        [(b"120000 a", link), (b"100644 a/b", file)],
    ];
    for (case, entries) in trees.into_iter().enumerate() {
        let raw = entries.map(|(name, id)| [name, &[0], id.as_bytes()].concat()).concat();
        let odd = store.odb().unwrap().write(ObjectType::Tree, &raw).unwrap();
        let commit = write(&store, odd, &[], "Odd", &undated_signature().unwrap()).unwrap();
        // Only the last, which has two things at one path, is left to libgit2 as a whole.
        assert_eq!(fills(&scratch, &commit), case + 1 < trees.len(), "case {case}");

        let theirs = tempfile::tempdir().unwrap();
        let alone = Repository::init(theirs.path()).unwrap();
        alone.set_odb(&store.odb().unwrap()).unwrap();
        let object = alone.find_object(odd, None).unwrap();
        let written = alone.checkout_tree(&object, Some(CheckoutBuilder::new().force()));
        let ours = scratch.repo.checkout(&commit, &scratch.beside("worktrees"));
        let state = |folder: &Path| (contents(folder), staged(folder));
        assert_eq!(
            ours.ok().map(|it| state(it.path())),
            written.ok().map(|()| state(theirs.path())),
            "case {case}"
        );
        assert_eq!(fs::read_dir(&outside).unwrap().count(), 0, "case {case}");
    }
}
