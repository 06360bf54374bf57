//! `advise` and `apply`, after a few reviews of one clone.

use std::fs;

use super::*;

const COMMENTED: &str = "# Ours.\n[verify]\ncommand = 'python3 -m unittest' # Why.\n\
                         mutation_seconds = 0\n";

fn advice(project: &Project) -> Vec<Value> {
    let printed = project.run(&["advise", "--format", "json"]).exits(0).json();
    printed["advice"].as_array().unwrap().clone()
}

#[track_caller]
fn only_id(project: &Project) -> String {
    let [piece] = advice(project).try_into().unwrap();
    piece["id"].as_str().unwrap().to_owned()
}

/// A project with these `files` too, whose last commit changes a file that no test needs.
fn project_with(files: &[(&str, &str)]) -> Project {
    let project = Project::new(&[&BASE[..], files].concat());
    project.commit(&[("data.cfg", "size = 1\n")]);
    project
}

/// Applies the advice, checks the receipt, and returns the proposal's commit.
#[track_caller]
fn propose(project: &Project, agent: Option<&Agent>, id: &str) -> String {
    let arguments = ["apply", id, "--format", "json"];
    let ran = agent.map_or_else(|| project.run(&arguments), |it| project.run_with(it, &arguments));
    let receipt = receipt(&ran.exits(0));
    audit(project, &receipt, &[]).exits(0);
    receipt["candidate"].as_str().unwrap().to_owned()
}

#[test]
fn a_test_that_is_red_in_three_reviews_is_repaired_or_accepted() {
    let wrong = WITH_DOUBLE.replace("* 2", "* 3");
    let project = project_with(&[
        ("calc.py", &wrong),
        ("test_double.py", TEST_DOUBLE),
        (SETTINGS, COMMENTED),
    ]);
    let mentions = |ran: Ran| ran.stdout.contains("atlasbot apply");
    assert!(!mentions(project.run(&["review"])) && !mentions(project.run(&["review"])));
    project.run(&["advise"]).exits(0).says("no advice");
    assert!(mentions(project.run(&["review"])) && !mentions(project.run(&["review"])));
    project.run(&["advise"]).exits(0).says("test_double").says("12 != 8");
    let (id, head) = (only_id(&project), project.git(&["rev-parse", "HEAD"]));

    // With no model, and with a coder that finds nothing, the failure can only be accepted.
    for agent in [None, Some(&Agent::default())] {
        let accepting = propose(&project, agent, &id);
        let accepted = "known_failures = [\"test_double.py::Double::test_double\"]";
        let settings = project.git(&["show", &format!("{accepting}:{SETTINGS}")]);
        assert_eq!(settings, format!("{COMMENTED}{accepted}"));
    }
    project.run(&["audit", "--rerun", "../receipt.json"]).exits(0);

    let repair =
        propose(&project, Some(&Agent::default().coding(&[("calc.py", WITH_DOUBLE)])), &id);
    assert_eq!((project.git(&["rev-parse", "HEAD"]), only_id(&project)), (head, id.clone()));
    project.run(&["apply", &repair[..12]]).exits(2).says("atlasbot approve");
    project.run(&["approve", &repair]).exits(0);
    project.run(&["apply", &id]).exits(2).says("`atlasbot advise` lists");
}

#[test]
fn stale_test_commands_are_replaced_with_no_model() {
    let project = project_with(&[(SETTINGS, "# Ours.\n[verify]\ncommand = './gone.sh'\n")]);
    (0..3).for_each(|_| drop(project.run(&["review"]).exits(1)));
    project.run(&["approve", &propose(&project, None, &only_id(&project))]).exits(0);
    let settings = fs::read_to_string(project.path().join(SETTINGS)).unwrap();
    assert!(settings.starts_with("# Ours.") && !settings.contains("gone.sh"), "{settings}");
    assert!(advice(&project).is_empty());
}

#[test]
fn an_unused_skill_is_removed_or_described_anew_and_repeated_feedback_calls_for_one() {
    const SKILL: &str = ".agents/skills/kelp/SKILL.md";
    let skill = |description: &str| format!("---\ndescription: {description}\n---\nText.\n");
    let project = project_with(&[(SKILL, &skill("Harvests kelp."))]);
    let writer = Agent::default().script("coder", "echo More. >> README.md");
    project.run_with(&writer, &["atlas", "document the sums"]).exits(0);
    for _ in 0..9 {
        project.run_with(&writer, &["revise", "headings are short nouns"]).exits(0);
    }
    project.run(&["reject"]).exits(0);
    project.run(&["advise"]).exits(0).says("atlasbot learn 'headings are short nouns'");

    let lesson = "---\nname: headings\ndescription: Headings are short nouns.\n---\nText.\n";
    let teacher = Agent::default().coding(&[(".agents/skills/headings/SKILL.md", lesson)]);
    let learnt = propose(&project, Some(&teacher), advice(&project)[0]["id"].as_str().unwrap());
    project.run(&["reject", &learnt]).exits(0);

    let removal = propose(&project, None, advice(&project)[1]["id"].as_str().unwrap());
    assert_eq!(project.git(&["diff", "--name-status", "HEAD", &removal]), format!("D\t{SKILL}"));
    let revise = |text: &str| {
        let agent = Agent::default().coding(&[(SKILL, text)]);
        project.run_with(&agent, &["revise", "describe it anew", "--format", "json"])
    };
    revise("No front matter.").exits(1).says("cannot read");
    let described =
        receipt(&revise(&skill("Use when writing headings, which are nouns.")).exits(0));
    project.run(&["approve", described["candidate"].as_str().unwrap()]).exits(0);
    project.run(&["advise"]).exits(0).says("no advice");
}
