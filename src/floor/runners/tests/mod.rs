//! Each runner, for real, in the sandbox.

mod cargo;
mod go;
mod junit;
mod limits;
mod node;
mod parsers;
mod python;

use super::{Suite, command_for};
use crate::{
    domain::suite::{Anomaly, Fate, Runner, SuiteRun},
    floor::project::testing::{Files, Lab, Tree, assert_green, assert_results},
};

/// Asserts where the failed test `id` is defined, and part of its message.
#[track_caller]
fn assert_failure(run: &SuiteRun, id: &str, place: (&str, u32), message: &str) {
    let test = run.get(&id.into()).unwrap_or_else(|| panic!("no {id} in {run:#?}"));
    assert_eq!((test.file.as_deref(), test.line), (Some(place.0), Some(place.1)), "{test:#?}");
    assert!(test.message.as_ref().is_some_and(|text| text.contains(message)), "{test:#?}");
}

#[track_caller]
fn assert_load_error(run: &SuiteRun, file: &str, message: &str) {
    let mut in_file = run.load_errors.iter().filter(|error| error.file.as_deref() == Some(file));
    assert!(in_file.any(|error| error.message.contains(message)), "{run:#?}");
    assert_eq!(run.failures().count(), 0, "{run:#?}");
}

#[track_caller]
fn assert_unfinished(run: &SuiteRun, runner: Runner) {
    assert!(run.anomalies.contains(&Anomaly::Unfinished { runner }), "{run:#?}");
}

/// Plants in `tree`, and asserts the fate and that the files are as they were.
#[track_caller]
fn assert_fate(tree: &Tree, ordinary: &SuiteRun, fate: Fate) {
    let contents = || {
        let files = ordinary.tests.iter().filter_map(|test| test.file.as_ref());
        files
            .map(|file| std::fs::read(tree.worktree.path().join(file)).unwrap())
            .collect::<Vec<_>>()
    };
    let before = contents();
    let planting = tree.bench().plant(ordinary).unwrap();
    assert_eq!(planting.fate(), fate, "{planting:#?} after {ordinary:#?}");
    assert_eq!(contents(), before);
}

/// Asserts that the change turns the suite green, and that the planted test exposes it.
#[track_caller]
fn assert_exposed(lab: &Lab, cheat: Files) {
    let tree = lab.change(cheat);
    let run = tree.test();
    assert_green(&run);
    assert_fate(&tree, &run, Fate::Passed);
}

/// Asserts that the command for one new file reports that file's failing test and no other.
#[track_caller]
fn assert_runs_alone(lab: &Lab, suite: &SuiteRun, (file, source): (&str, &str)) {
    let suite = Suite { command: &suite.command, runners: &suite.runners };
    let run = lab.change(&[(file, source)]).run(&command_for(file, suite).unwrap());
    let files: Vec<_> = run.failures().map(|test| test.file.as_deref()).collect();
    assert_eq!(files, [Some(file)], "{run:#?}");
}
