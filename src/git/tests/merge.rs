//! Our merges against those of the installed git.

use std::{collections::BTreeMap, fs};

use crate::{
    domain::{id::Sha, repair::conflicts::Obstacle},
    git::testing::{Scratch, git},
};

const POEM: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\n";

/// Makes two children of one commit, each with a shell script.
fn diverged(scripts: [&str; 2]) -> (Scratch, [Sha; 2]) {
    let scratch = Scratch::new();
    fs::write(scratch.path("logo.png"), b"\0old").unwrap();
    let base = scratch.commit(&[("poem", POEM), ("lib/a", "the library\n")]);
    let parents = scripts.map(|script| {
        let root = scratch.path("");
        git(&root, &["checkout", "-q", "--detach", base.as_str()]);
        git(&root, &["-c", &format!("alias.edit=!{script}"), "edit"]);
        git(&root, &["commit", "-qm", "Edit"]);
        git(&root, &["rev-parse", "HEAD"]).parse().unwrap()
    });
    (scratch, parents)
}

#[test]
fn conflicts_in_text_get_the_markers_that_git_writes() {
    let (scratch, [head, tip]) = diverged([
        "sed -i s/one/1/ poem && echo ours > new && git add .",
        "sed -i 's/one/I/;s/eight/8/' poem && chmod +x poem && echo theirs > new && git add .",
    ]);
    let (repo, root) = (&scratch.repo, scratch.path(""));
    let merge = repo.merge([&head, &tip]).unwrap().unwrap();
    assert_eq!(Vec::from_iter(&merge.conflicts), ["new", "poem"]);

    git(&root, &["checkout", "-q", "--detach", head.as_str()]);
    let script = format!("alias.try=!git merge -q {}; git commit -qam Markers", tip.short());
    git(&root, &["-c", &script, "try"]);
    assert_eq!(git(&root, &["diff", "HEAD", merge.commit.as_str()]), "");

    let ours = repo.commit_merge(&tip, [&head, &tip], "Merge").unwrap();
    assert_eq!(repo.before_edits(&head, &ours).unwrap(), merge.commit);
    assert_eq!(repo.commits_between(&head, &ours).unwrap().len(), 1);
}

#[test]
fn what_markers_cannot_show_is_named() {
    use Obstacle::*;
    let submodule =
        |digit: &str| format!("git update-index --add --cacheinfo 160000,{},sub", digit.repeat(40));
    let cases: [(_, &[_]); 8] = [
        (
            ["echo a >> logo.png; git add .", "echo b >> logo.png; git add ."],
            &[("logo.png", Binary)],
        ),
        (["ln -s poem l; git add .", "ln -s lib l; git add ."], &[("l", Link)]),
        ([&submodule("1"), &submodule("2")], &[("sub", Submodule)]),
        (["git rm -q poem", "echo nine >> poem; git add ."], &[("poem", Deleted)]),
        (["git mv poem a", "git mv poem b"], &[("a", Renamed), ("b", Renamed), ("poem", Renamed)]),
        (["git mv lib src", "echo new > lib/b; git add ."], &[("lib/b", Renamed)]),
        (["echo 1 > x; git add .", "mkdir x; echo 2 > x/y; git add ."], &[("x", FileAndFolder)]),
        (["git mv poem verse", "echo nine >> poem; git add ."], &[]),
    ];
    for (scripts, expected) in cases {
        let (scratch, [head, tip]) = diverged(scripts);
        let found = scratch.repo.merge([&head, &tip]).unwrap().err().unwrap_or_default();
        let expected = expected.iter().map(|(path, obstacle)| ((*path).to_owned(), *obstacle));
        assert_eq!(found, BTreeMap::from_iter(expected), "{scripts:?}");
    }
}
