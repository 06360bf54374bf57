//! `atlasbot memory`, and what local runs learn.

use crate::sim::model::Model;
use crate::support::{Agent, Project, Ran};

fn project() -> Project {
    let project = Project::new(&[("README.md", "# Shop\n"), ("docs/paging.md", "Pages.\n")]);
    project.commit(&[("README.md", "# The shop\n")]);
    project
}

fn texts(project: &Project) -> Vec<String> {
    let entries = project.run(&["memory", "--format", "json"]).exits(0).json();
    entries
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["text"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn rules_are_added_edited_and_forgotten_without_touching_the_branch() {
    let project = project();
    let head = project.git(&["rev-parse", "HEAD"]);
    let id_of = |ran: Ran| ran.exits(0).json()["id"].as_str().unwrap().to_owned();
    project.run(&["memory"]).exits(0).says("Memory is empty");

    let id = id_of(project.run(&["memory", "add", "Headings", "are", "short", "--format", "json"]));
    let id = id_of(project.run(&["memory", "edit", &id, "Headings are nouns", "--format", "json"]));
    assert_eq!(texts(&project), ["Headings are nouns"]);
    project.run(&["memory", "list"]).exits(0).says(&format!("{id}  rule"));

    let model = Model::neutral();
    Ran::of(project.command(&["review"]).envs(model.env())).exits(0);
    assert!(model.asks().iter().any(|ask| ask.text.contains("Headings are nouns")));

    project.run(&["memory", "forget", &id]).exits(0);
    project.run(&["memory", "forget", &id]).exits(2).says("`atlasbot memory` lists");
    project.run(&["memory", "add", &"long ".repeat(200)]).exits(2).says("AGENTS.md");
    assert!(texts(&project).is_empty());
    assert_eq!(
        (project.git(&["rev-parse", "HEAD"]), project.git(&["status", "--porcelain"])),
        (head, String::new())
    );
}

#[test]
fn a_check_that_a_run_failed_is_told_to_the_next_coder() {
    let project = project();
    let request = ["atlas", "document paging kind: docs verify_cmd: true scope: docs"];
    let strays = Agent::default().coding(&[("README.md", "# Outside the scope\n")]);
    project.run_with(&strays, &request).exits(1);
    let [failure] = &texts(&project)[..] else { panic!("{:?}", texts(&project)) };

    let model = Model::neutral();
    Ran::of(project.command(&["atlas", "document the shop verify_cmd: true"]).envs(model.env()))
        .exits(1);
    assert!(model.asks().iter().any(|ask| ask.role == "coder" && ask.text.contains(failure)));
}
