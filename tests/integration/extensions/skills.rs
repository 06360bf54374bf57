//! `atlasbot skills`, and what reaches the coder.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::symlink;

use serde_json::json;
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{REQUEST, atlas, documenting, folder, names, project, skill, text};
use crate::sim::model::{Model, Reply};
use crate::support::{Agent, Project, Ran};

const ABOUT: &str = "Explain ledger postings. Use when documenting the ledger.";

fn selected(project: &Project, request: &str) -> Vec<String> {
    let choices = project.run(&["skills", "select", request, "--json"]).exits(0).json();
    names(&choices).into_iter().map(str::to_owned).collect()
}

fn zip(project: &Project, entries: &mut [(&str, &mut dyn Read)]) -> String {
    let path = project.beside("skills.zip");
    let mut archive = ZipWriter::new(File::create(&path).unwrap());
    for (name, content) in entries {
        let options =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(*name, options).unwrap();
        io::copy(content, &mut archive).unwrap();
    }
    archive.finish().unwrap();
    text(&path)
}

#[test]
fn skills_are_added_shown_selected_and_removed_without_a_repository() {
    let project = project(&[]);
    let saved_on_windows = "\u{feff}---\r\ndescription: >\r\n  Explain ledger\r\n  postings.\r\nextra: [1]\r\n---\r\nDebit first.\r\n";
    let source = folder(
        &project,
        "collection",
        &[
            ("money/ledger/SKILL.md", saved_on_windows),
            ("money/ledger/examples/inner/SKILL.md", "not a skill of its own"),
            ("garden/SKILL.md", &skill("Garden Planner", "Lay out beds.", "Dig.")),
            ("broken/SKILL.md", "---\nname: [\n---\n"),
        ],
    );
    let run =
        |arguments: &[&str]| Ran::of(project.command(arguments).current_dir(project.beside("")));

    let added = run(&["skills", "add", &source]).exits(0).says("collection/broken/SKILL.md");
    assert_eq!(added.stdout, "Installed 2 skills: garden-planner, ledger\n");
    assert!(project.beside("data/skills/ledger/SKILL.md").exists());
    run(&["skills", "list"]).exits(0).says("garden-planner").says("flaky-tests");
    run(&["skills", "show", "ledger"]).exits(0).says("Debit first.");
    run(&["skills", "verify"]).exits(0);
    run(&["skills", "select", REQUEST]).exits(0).says("\"ledger\" in its name");
    run(&["skills", "select", "bake a cake"]).exits(0).says("No skill fits.");

    run(&["skills", "remove", "ledger"]).exits(0);
    assert!(!project.beside("data/skills/ledger").exists());
    run(&["skills", "remove", "../skills"]).exits(2).says("is installed");
    run(&["skills", "add", "./missing"]).exits(2).says("is no folder");
}

#[test]
fn a_skill_changed_after_pinning_fails_verify_and_is_not_used() {
    let project = project(&[]);
    let source = folder(
        &project,
        "ledger",
        &[("SKILL.md", &skill("ledger", ABOUT, "Body")), ("notes.md", "a")],
    );
    for (file, how) in [("notes.md", "changed"), ("extra.md", "added")] {
        project.run(&["skills", "add", &source]).exits(0);
        assert_eq!(selected(&project, REQUEST), ["ledger"]);
        fs::write(project.beside("data/skills/ledger").join(file), "b").unwrap();
        project.run(&["skills", "verify"]).exits(1).says(&format!("`{file}` was {how}"));
        assert!(selected(&project, REQUEST).is_empty());
    }
    let model = Model::start(documenting);
    atlas(&project, &model, REQUEST).exits(0).says("after pinning");
    assert!(!model.asks_of("coder")[0].text.contains("skill ledger"));
}

#[test]
fn skills_come_from_a_zip_and_from_a_git_revision() {
    let project = project(&[]);
    let archive =
        zip(&project, &mut [("SKILL.md", &mut skill("zipped", ABOUT, "Body").as_bytes())]);
    project.run(&["skills", "add", &archive]).exits(0).says("zipped");

    let remote = Project::new(&[
        ("a/SKILL.md", &skill("a", ABOUT, "Old")),
        ("b/SKILL.md", &skill("b", ABOUT, "B")),
    ]);
    let first = remote.git(&["rev-parse", "HEAD"]);
    remote.git(&["tag", "-am", "Release", "v1"]);
    remote.commit(&[("a/SKILL.md", &skill("a", ABOUT, "New"))]);
    let url = format!("file://{}", text(&remote.path()));
    for (suffix, body) in
        [("@v1#a", "Old"), ("", "New"), (&format!("@{first}"), "Old"), ("@main", "New")]
    {
        project.run(&["skills", "add", &format!("{url}{suffix}")]).exits(0);
        project.run(&["skills", "show", "a"]).exits(0).says(body);
    }
    project.run(&["skills", "add", &format!("{url}@v9")]).exits(2).says("no branch or tag `v9`");
    project.run(&["skills", "add", &format!("{url}#../x")]).exits(2);
}

#[test]
fn what_leaves_its_folder_or_is_too_large_is_refused() {
    let project = project(&[]);
    let good = skill("good", ABOUT, "Body");
    let refused = |source: &str, cause: &str| {
        _ = project.run(&["skills", "add", source]).exits(2).says(cause)
    };

    refused(
        &folder(&project, "named", &[("SKILL.md", &skill("../escaped", ABOUT, ""))]),
        "leaves its folder",
    );

    let linked = folder(&project, "linked", &[("SKILL.md", &good)]);
    symlink(project.path().join("README.md"), project.beside("linked/notes.md")).unwrap();
    refused(&linked, "`notes.md` is a link that leaves");

    refused(
        &zip(&project, &mut [("SKILL.md", &mut good.as_bytes()), ("../escaped", &mut io::empty())]),
        "leaves its folder",
    );
    let mut large = io::repeat(0).take(65 << 20);
    refused(
        &zip(&project, &mut [("SKILL.md", &mut good.as_bytes()), ("large", &mut large)]),
        "more than 64 MiB",
    );

    assert!(
        !project.beside("data/escaped").exists() && !project.beside("data/skills/good").exists()
    );
}

#[test]
fn the_best_skill_reaches_the_coder_with_its_files_and_no_other_role() {
    let project = project(&[
        (".agents/skills/ledger/SKILL.md", &skill("ledger", ABOUT, "BODY-OF-THE-BEST")),
        (".agents/skills/ledger/reference.md", "TEXT-OF-ITS-FILE"),
        (".claude/skills/second/SKILL.md", &skill("second", ABOUT, "BODY-OF-THE-SECOND")),
        (".claude/skills/broken/SKILL.md", "No front matter."),
    ]);
    let model = Model::start(|ask| match (ask.role.as_str(), ask.turn) {
        ("coder", 1) => {
            let mut words = ask.text.split_whitespace();
            let path = words.find(|word| word.ends_with("ledger/reference.md")).unwrap();
            Reply::call("read_file", json!({ "path": path }))
        }
        _ => documenting(ask),
    });
    atlas(&project, &model, REQUEST).exits(0).says(".claude/skills/broken/SKILL.md");

    let last = model.asks_of("coder").pop().unwrap();
    assert!(last.text.contains("BODY-OF-THE-BEST") && last.text.contains("second/SKILL.md"));
    assert!(!last.text.contains("BODY-OF-THE-SECOND"));
    assert!(last.tool_results[1].contains("TEXT-OF-ITS-FILE"), "{:?}", last.tool_results);
    let others: Vec<_> = model.asks().into_iter().filter(|ask| ask.role != "coder").collect();
    assert!(others.len() >= 4 && others.iter().all(|ask| !ask.text.contains("BODY-OF")));
}

#[test]
fn a_command_agent_can_read_the_skills_files_too() {
    let project = project(&[]);
    let files =
        [("SKILL.md", &*skill("ledger", ABOUT, "Body")), ("reference.md", "Ledger postings.\n")];
    project.run(&["skills", "add", &folder(&project, "ledger", &files)]).exits(0);
    let agent = Agent::default()
        .script("coder", r#"cat "$(echo "$packet" | grep -o '/.*reference.md')" > README.md"#);
    let receipt = project.run_with(&agent, &["atlas", REQUEST, "--format", "json"]).exits(0).json();
    let candidate = receipt["candidate"].as_str().unwrap();
    assert_eq!(project.git(&["show", &format!("{candidate}:README.md")]), "Ledger postings.");
}

#[test]
fn the_repository_overrides_the_choice_and_hides_namesakes() {
    let project =
        project(&[(".agents/skills/injection/SKILL.md", &skill("injection", "Ours.", "OUR-OWN"))]);
    project.commit(&[(
        ".github/atlasbot.toml",
        "[skills]\npin = 'injection'\n[skills.boost]\nflaky-tests = 0\n",
    )]);
    assert_eq!(selected(&project, "the test is flaky"), ["injection"]);
    project.run(&["skills", "show", "injection"]).exits(0).says("OUR-OWN");

    let operators = folder(&project, "own", &[("ledger/SKILL.md", &skill("ledger", ABOUT, ""))]);
    let mut select = project.command(&["skills", "select", REQUEST, "--json"]);
    let choices = Ran::of(select.env("ATLASBOT_EXTENSIONS__SKILLS", operators)).exits(0).json();
    assert_eq!(names(&choices), ["injection", "ledger"]);
}

#[test]
fn a_large_collection_is_counted_and_not_listed() {
    let project = Project::new(&[("README.md", "Shop\n")]);
    for number in 0..21 {
        let file = format!("many/s{number}/SKILL.md");
        let text = skill(&format!("s{number}"), "Lay out beds.", "Dig.");
        crate::support::write_files(&project.beside(""), &[(&file, &text)]);
    }
    let added = project.run(&["skills", "add", &project.beside("many").to_string_lossy()]).exits(0);
    assert_eq!(added.stdout, "Installed 21 skills: `atlasbot skills list` names them\n");
}
