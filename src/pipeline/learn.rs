//! `learn`: an atlas run whose change is a skill, and whose assessment tries the selector on it.

use anyhow::Result;

use super::{
    coding::{self, Assignment, capture_intent},
    dispatch::agents_for,
    order::AtlasOrder,
    outcome::RunOutcome,
    run::Run,
};
use crate::{
    agent::Note,
    domain::{learn::FOLDER, stage::Stage, triage::Triage},
    skills::can_select,
};

/// Has the coder write a skill about `topic`. No test runs, so the project is not set up.
pub fn learn(run: &Run, order: &AtlasOrder, topic: &str) -> Result<RunOutcome> {
    if let Some(reason) = obstacle(run, order, topic)? {
        return Ok(RunOutcome::Refused(reason));
    }
    let agents = match agents_for(run) {
        Ok(agents) => agents,
        Err(no_model) => return Ok(RunOutcome::NeedsModel(no_model.reason())),
    };
    let mut order = capture_intent(run, order)?;
    order.background.extend(background(run, topic)?);
    run.enter(Stage::Triaged)?;
    // The scope names the other skills, whose number says nothing about the size of this work.
    let triage = &Triage::without_files(1);
    let assignment = Assignment { order: &order, agents, test_commands: &[], triage };
    coding::with_one_coder(run, assignment, None)
}

/// Why no coder could succeed, if that is known before one is paid.
fn obstacle(run: &Run, order: &AtlasOrder, topic: &str) -> Result<Option<String>> {
    if !can_select(topic) {
        return Ok(Some(
            "the topic is too general to select a skill by; say more, as in `learn how we write tests`"
                .to_owned(),
        ));
    }
    for path in [".agents", FOLDER] {
        let parent = path.rsplit_once('/').map_or("", |(parent, _)| parent);
        let (files, _) = run.repo().children(&order.base, parent)?;
        if files.iter().any(|file| file == path) {
            return Ok(Some(format!(
                "`{path}` is a link or a file, so no skill can be committed there; make it a folder"
            )));
        }
    }
    Ok(None)
}

/// Other runs get only the memory that is near their files, but a topic names no files.
fn background(run: &Run, topic: &str) -> Result<Vec<Note>> {
    let memory = run.start.memory.recall_topic(topic);
    let mut notes = Vec::new();
    if !memory.is_empty() {
        notes.push(Note::new("memory: what is nearest to the topic comes first", memory));
    }
    if run.policy.skills != Default::default() {
        let settings = serde_json::to_string(&run.policy.skills)?;
        notes.push(Note::new("the settings that override the selection of skills", settings));
    }
    Ok(notes)
}
