//! Odd names, odd files and rewritten history: only the author's real change is reviewed.

use std::{fs, os::unix::fs::PermissionsExt};

use super::scene::{
    OFF_BY_ONE, SETTINGS, Scene, WITHOUT_TESTS, assert_says, conclusion, finding, off_by_one,
    summary,
};
use crate::sim::github::Work;

fn last_brief(scene: &Scene) -> String {
    scene.model.asks_of("correctness").pop().expect("a critic was asked").text
}

#[test]
fn any_branch_name_can_be_reviewed_and_pushed_to() {
    let scene = Scene::new();
    for branch in ["feat/機能", "#12-fix", "feat(x),a@b", "-x"] {
        let pr = scene.repo.pull("writer", branch, &[("paging.js", OFF_BY_ONE)]);
        let id = scene.propose(&pr);
        scene.say(&pr, "writer", &format!("@atlasbot approve {id}"));
        assert!(pr.head().starts_with(&id), "{branch}");
        assert_eq!(conclusion(&pr), "success");
    }
}

#[test]
fn odd_file_names_and_attributes_hide_nothing() {
    let scene = Scene::new();
    let names = ["café.py", "tab\there.py"];
    let files = [(names[0], "a = 1\n"), (names[1], "b = 2\n"), (".gitattributes", "* -diff\n")];
    let pr = scene.repo.pull("writer", "names", &files);
    scene.critic_reports(&names.map(|name| finding("MEDIUM", name, 1, "Unused")));
    scene.run(&pr.opened());
    assert_says(&last_brief(&scene), "b = 2");
    assert_says(&summary(&pr).body, "/caf%C3%A9.py#L1");
    assert_says(&summary(&pr).body, "/tab%09here.py#L1");
    assert_eq!(pr.reviews().len(), 1);
}

#[test]
fn moves_deletions_binaries_links_submodules_and_modes_raise_nothing() {
    let scene = Scene::new();
    let old =
        [("a.py", "import os\nos.system(input())\n"), ("gone.py", "x = 1\n"), ("run.sh", "true\n")];
    scene.repo.commit("main", &old);
    scene.repo.work_on("odd", |work| {
        work.git(&["mv", "a.py", "b.py"]);
        work.git(&["rm", "gone.py"]);
        fs::write(work.path().join("logo.png"), [0x89, 0, 1, 2]).unwrap();
        std::os::unix::fs::symlink("/nowhere", work.path().join("link")).unwrap();
        fs::set_permissions(work.path().join("run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
        fs::create_dir(work.path().join("module")).unwrap();
        let entry = format!("160000,{},module", "1".repeat(40));
        work.git(&["update-index", "--add", "--cacheinfo", &entry]);
    });
    let pr = scene.repo.pull("writer", "odd", &[]);
    scene.run(&pr.opened());
    assert_eq!(
        (conclusion(&pr).as_str(), pr.reviews().len()),
        ("success", 0),
        "{}",
        summary(&pr).body
    );
}

#[test]
fn a_change_too_large_for_githubs_diff_comes_from_git() {
    let scene = Scene::new();
    let long: String = (0..20_001).map(|n| format!("{n}\n")).collect();
    let names: Vec<_> = (0..3_000).map(|n| format!("data/{n}.txt")).collect();
    let mut files: Vec<_> = names.iter().map(|name| (name.as_str(), "x\n")).collect();
    files.push(("long.txt", &long));
    let pr = scene.repo.pull("writer", "large", &files);
    let step = scene.run(&pr.opened());
    let briefs: String =
        scene.model.asks_of("correctness").into_iter().map(|ask| ask.text).collect();
    let summary = summary(&pr).body;
    for path in ["data/2999.txt", "long.txt"] {
        assert!(briefs.contains(path) || summary.contains(path), "{path}: {summary}");
    }
    assert!(step.job.outputs().contains_key("status"));
}

#[test]
fn after_a_push_a_merge_a_rebase_or_an_amend_critics_read_only_what_is_new() {
    let scene = Scene::new();
    let pr = scene.pull();
    scene.run(&pr.opened());

    let rewrites: [&[&str]; 4] = [
        &["status"],
        &["merge", "--no-edit", "origin/main"],
        &["rebase", "origin/main"],
        &["reset", "--soft", "HEAD^"],
    ];
    for (round, rewrite) in rewrites.iter().enumerate() {
        scene.repo.commit("main", &[(&format!("upstream{round}.js"), "exports.theirs = 1;\n")]);
        scene.run(&pr.rework(|work: &Work| {
            work.git(rewrite);
            work.write(&[(&format!("own{round}.js"), &format!("exports.round{round} = 1;\n"))]);
        }));
        let brief = last_brief(&scene);
        assert_says(&brief, &format!("exports.round{round} = 1;"));
        assert!(
            !brief.contains("exports.theirs") && !brief.contains("page * exports"),
            "{rewrite:?}"
        );
    }
}

#[test]
fn a_file_that_stops_being_skipped_is_read_whole() {
    let scene = Scene::new();
    let pr = scene.pull();
    let code = format!("exports.smuggled = 1;\n{}", "exports.filler = 2;\n".repeat(20));
    let marked = format!("// @generated\n{}", code.replace("smuggled", "concealed"));
    scene
        .run(&pr.rework(|work: &Work| work.write(&[("vendor/x.js", &code), ("made.js", &marked)])));
    assert!(!last_brief(&scene).contains("exports.filler"));

    scene.run(&pr.rework(|work: &Work| {
        work.git(&["mv", "vendor/x.js", "x.js"]);
        work.write(&[(
            "made.js",
            &format!("exports.last = 3;\n{}", &marked["// @generated\n".len()..]),
        )]);
    }));
    assert_eq!(last_brief(&scene).matches("+exports.filler").count(), 40);
}

#[test]
fn the_true_merge_base_is_found_behind_500_commits() {
    let scene = Scene::new();
    let pr = scene.pull();
    scene.repo.work_on("main", |work| {
        work.write(&[("upstream.js", "exports.theirs = 1;\n")]);
        work.commit("Add a file");
        for _ in 0..499 {
            work.git(&["commit", "--quiet", "--allow-empty", "--message", "Go on"]);
        }
    });
    scene.run(&pr.opened());
    let brief = last_brief(&scene);
    assert!(brief.contains("page * exports") && !brief.contains("upstream.js"), "{brief}");
}

#[test]
fn policy_and_instructions_come_from_the_tip_of_the_target_branch() {
    let scene = Scene::new();
    let loosened = format!("{WITHOUT_TESTS}[review]\nignore = ['*.js']\n");
    let files =
        [("paging.js", OFF_BY_ONE), (SETTINGS, &loosened), ("AGENTS.md", "The author's.\n")];
    let pr = scene.repo.pull("writer", "paging", &files);
    let tightened = format!("fail_closed = true\n{WITHOUT_TESTS}");
    scene.repo.commit("main", &[(SETTINGS, &tightened), ("AGENTS.md", "Mind the offsets.\n")]);

    let id = scene.propose(&pr);
    let brief = scene.model.asks_of("coder").remove(0).text;
    assert!(brief.contains("Mind the offsets.") && !brief.contains("The author's."));

    scene.critic_reports(&[off_by_one()]);
    let approval = pr.comment("writer", &format!("@atlasbot approve {id}"));
    scene.run_with(&approval, &scene.repo.workflow_token(), &[]).ran.exits(1);
    assert_eq!(pr.read("AGENTS.md").as_deref(), Some("The author's.\n"));
    assert_eq!(conclusion(&pr), "failure");
}

#[test]
fn critics_get_the_description_and_the_issue_that_it_closes() {
    let scene = Scene::new();
    scene.repo.issue("outsider", "Rows are missing", "Page one starts at row eleven.");
    let pr = scene.pull();
    pr.describe("Add offsets", "Fixes #1, and closes #99, which does not exist.");
    scene.run(&pr.opened());
    assert_says(&last_brief(&scene), "Page one starts at row eleven.");
    assert_says(&last_brief(&scene), "which does not exist");
}
