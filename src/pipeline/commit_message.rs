//! Writes the message of a commit that a run proposes.

use anyhow::Result;

use super::{inputs::RunInputs, run::Run};
use crate::{
    agent::Note,
    domain::{
        commit::{
            style::{Style, subjects},
            subject::MessageInputs,
        },
        finding::Finding,
        id::Sha,
        replay::Commit,
        request::Request,
        text::shortened,
    },
};

/// How many commits show the repository's style, and how many of their subjects the coder sees.
const HISTORY: usize = 30;
const EXAMPLES: usize = 8;

/// The message for the change from `inputs.base` to `edited`, of which the coder gave `account`.
///
/// Only the subject can be the coder's. The rest holds the request's words, the places of the
/// findings, and trailers that name the asker and the run.
pub fn commit_message(run: &Run, inputs: RunInputs, edited: &Sha, account: &str) -> Result<String> {
    let RunInputs { base, request, targets, asker, .. } = inputs;
    let message_inputs = MessageInputs {
        request: &Request { text: run.engine.scrub(&request.text), ..request.clone() },
        account: &run.engine.scrub(account),
        diff: &run.repo().diff(base, edited)?,
        style: Style::of(&subjects(&history(run))),
    };
    let (subject, body) = message_inputs.subject_and_body();
    let places = targets.iter().filter_map(Finding::location);
    let places: String = places.map(|place| format!("- {place}\n")).collect();
    Ok(format!("{subject}\n\n{body}\n\n{places}\n{}", trailers(run, asker)))
}

/// The last lines of a message, which name the asker and the run.
pub fn trailers(run: &Run, asker: Option<&str>) -> String {
    let asker = asker.map(|login| format!("Requested-by: {login}\n")).unwrap_or_default();
    format!("{asker}Atlasbot-Run: {}", run.id())
}

/// Shows the coder how the repository words its subjects, if it has any history.
pub fn recent_subjects(run: &Run) -> Option<Note> {
    let history = history(run);
    let newest = subjects(&history).into_iter().rev().take(EXAMPLES);
    let text = Vec::from_iter(newest.map(|subject| shortened(subject, 100))).join("\n");
    (!text.is_empty()).then(|| Note::new("subjects of recent commits", text))
}

/// The target branch's last commits. A history that cannot be read shows no style.
fn history(run: &Run) -> Vec<Commit> {
    run.repo().first_parent_history(&run.start.policy_commit, HISTORY).unwrap_or_default()
}
