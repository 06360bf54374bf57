//! Has the critics read one wave of files.

use std::collections::BTreeMap;

use anyhow::Result;

use super::context::Swept;
use crate::{
    agent::{Fault, RawFinding, SweepInput, listed_bytes},
    domain::{
        critique::reading::batches,
        diff::Diff,
        evidence::hold::Hold,
        finding::Finding,
        id::digest,
        role::{Critic, Role},
        sweep::waves::CRITICS,
    },
    pipeline::{
        dispatch::{Dispatcher, in_parallel},
        instructions,
    },
};

#[derive(Default)]
pub struct Reading {
    pub reports: Vec<(Critic, RawFinding)>,
    /// The files that a critic did not get through, each with the reason.
    pub unfinished: BTreeMap<String, String>,
    /// What would make every further task fail, if anything.
    pub lasting_fault: Option<Fault>,
}

/// `known` holds the findings that are open or dismissed.
pub fn read(
    swept: Swept,
    dispatcher: Dispatcher,
    files: &Diff,
    coverage: &Hold,
    known: &[&Finding],
) -> Result<Reading> {
    let (mut reading, agents) = (Reading::default(), dispatcher.agents);
    let (parts, unreadable) =
        batches(files.files.iter().collect(), agents.batch_bytes(), listed_bytes);
    reading.leave(&unreadable, "a line is too long to show to the model");

    let worktree = dispatcher.checkout(swept.head)?;
    for (number, part) in parts.into_iter().enumerate() {
        let part = Diff { files: part.into_iter().map(|file| file.into_owned()).collect() };
        let paths = Vec::from_iter(part.paths());
        if let Some(fault) = reading.lasting_fault.clone() {
            reading.leave(&paths, &fault.to_string());
            continue;
        }
        let is_here = |path: &str| paths.contains(&path);
        let known = known.iter().filter(|it| it.path.as_deref().is_some_and(is_here));
        let input = SweepInput {
            instructions: &instructions::for_paths(swept.run, &paths)?,
            files: &Vec::from_iter(&part.files),
            related: &swept.related(&part)?,
            unrun: &Vec::from_iter(coverage.unrun.iter().filter(|it| is_here(&it.path))),
            known: &Vec::from_iter(known.copied()),
        };
        let about =
            format!("part {number} of the files {} at {}", &digest(&paths)[..8], swept.head);
        let answers = in_parallel(CRITICS, |critic| {
            dispatcher.ask(Role::Critic(critic), &about, &worktree, |context| {
                agents.sweep(context, critic, &input)
            })
        });
        for (critic, answer) in CRITICS.into_iter().zip(answers) {
            match answer? {
                Ok(answer) => {
                    reading.reports.extend(answer.findings.into_iter().map(|it| (critic, it)))
                }
                Err(fault) => {
                    reading.leave(&paths, &format!("the {critic} critic did not finish: {fault}"));
                    reading.lasting_fault =
                        reading.lasting_fault.or(Some(fault).filter(Fault::is_lasting));
                }
            }
        }
    }
    Ok(reading)
}

impl Reading {
    fn leave(&mut self, paths: &[&str], reason: &str) {
        for &path in paths {
            self.unfinished.entry(path.to_owned()).or_insert_with(|| reason.to_owned());
        }
    }
}
