//! What we tell each role, embedded from `skills/atlas` and `references/reference/rubric.md`.

use super::Fence;
use crate::domain::role::{Critic, Role};

macro_rules! role_file {
    ($name:literal) => {
        include_str!(concat!("../../skills/atlas/roles/", $name, ".md"))
    };
}

const RUBRIC: &str = include_str!("../../references/reference/rubric.md");

pub const HAND_OFF: &str = role_file!("handoff");

pub const SUMMARY: &str = role_file!("summary");

pub const PARTS: &str = "# Also add \"parts\": an object with one short sentence under the name of \
    each of these parts that you read";

pub const TESTS_RUNNING: &str = "The tests are still running. Their results, with the changed lines \
    that no test runs, come with a later tool result. `test_results` waits for them: call it last, \
    and only if a finding depends on them.";

pub const TOOLS_ARE_PROGRAMS: &str = "The tools that are named above are programs on your PATH, in";

pub const RUNNING_OUTSIDE: &str = role_file!("outside");

/// What a critic is asked about a reproducer that did not load.
pub const REPAIR: &str = role_file!("repair");

/// What the verifier is asked about a regression.
pub const INTENT: &str = role_file!("intent");

pub const CONCLUDE: &str = "Your budget for this task is used up. Call no more tools, and give \
    your final answer now, from what you have established.";

pub const MASKED: &str = "In this folder, files that configure coding agents (AGENTS.md, .claude/, \
    .mcp.json, .env and the like) are the target branch's. Where a diff changes one, go by the diff.";

/// The system prompt of a role. All critics have the same one, so that their packets share a
/// prefix.
pub fn system(role: Role, fence: &Fence) -> String {
    let common = role_file!("common").replace("{tag}", fence.tag());
    let own = match role {
        Role::Scout => role_file!("scout"),
        Role::Planner => role_file!("planner"),
        Role::Coder => role_file!("coder"),
        Role::Verifier => role_file!("verifier"),
        Role::Explainer => role_file!("explainer"),
        Role::Critic(_) => &format!("{}\n{}", role_file!("critic"), rubric("Severity")),
    };
    format!("{common}\n{own}")
}

/// What `role` is told where code can be run.
pub fn running(role: Role) -> &'static str {
    match role {
        Role::Verifier => role_file!("verifier-running"),
        _ if role.runs_both_sides() => role_file!("critic-running"),
        _ => "`run_both` is for other reviewers.",
    }
}

/// A critic's own part of the rubric.
pub fn lens(critic: Critic) -> Vec<&'static str> {
    match critic {
        Critic::Correctness => {
            ["CORRECTNESS", "TEST-ADEQUACY", "REQUIREMENTS-COVERAGE"].map(rubric).to_vec()
        }
        Critic::CodeQuality => vec![rubric("CODE-QUALITY")],
        Critic::Security => vec![rubric("SECURITY")],
        Critic::Integration => vec![rubric("CORRECTNESS"), role_file!("integration")],
        // A plugin's critic gets its instructions from the plugin.
        Critic::Plugin => Vec::new(),
    }
}

/// Asks for a second answer. The reason may quote the first.
pub fn repair(fence: &Fence, reason: &str) -> String {
    format!(
        "Your last answer could not be used:\n{}Give the whole answer again, in the form that was \
         asked for, and keep it short.",
        fence.wrap("reason", reason, usize::MAX).as_str()
    )
}

/// One section of the rubric, from its heading on.
fn rubric(heading: &str) -> &'static str {
    let mut sections = RUBRIC.split("\n## ");
    let section = sections.find(|section| section.lines().next() == Some(heading));
    section.expect("the embedded rubric has each section that is named here")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn critics_differ_only_in_their_lens() {
        let fence = Fence::random();
        let [first, rest @ ..] = Critic::PANEL.map(|critic| system(Role::Critic(critic), &fence));
        assert!(first.contains(fence.tag()) && first.contains("- CRITICAL:"));
        assert!(rest.iter().all(|other| *other == first));

        for critic in Critic::PANEL.into_iter().chain([Critic::Integration]) {
            let lens = lens(critic).concat();
            assert!(lens.starts_with(&critic.lens().to_string()));
            assert_eq!(lens.contains("SECURITY"), critic == Critic::Security);
        }
    }
}
