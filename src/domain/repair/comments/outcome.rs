//! Says what became of each thread: by the diff first, and by the coder's word second.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;

use super::{
    review::{Thread, threads_of},
    trace::Trace,
};
use crate::domain::{
    evidence::{Evidence, Touched, inspection::EditKind},
    paths::file_name,
    receipt::Receipt,
    request::Request,
    text::pattern,
    words::{is_among, words},
};

/// A line of the coder's answer, such as `THREAD 2: not done: the name is public`.
static REPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?im)^[ \t*`-]*thread #?(?<number>[0-9]+)[*`: \t–—-]+(?:(?<declines>not done|skipped|declined)\b|done\b)?[*`:.,; \t–—-]*(?<why>.*)",
    )
});

/// What the diff shows about a thread.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Seen<'a> {
    Suggestion,
    Lines,
    /// The files that the thread is about change.
    Files(Vec<&'a str>),
    /// Its lines stay, and their file changes.
    Elsewhere,
    /// It has no place, and it is one of several for which these files change.
    Unplaced(Vec<&'a str>),
    /// It is the only thread, and only these other files change.
    OtherFiles(Vec<&'a str>),
    /// It asks for behaviour, which no edit of the change can alter.
    SameBehaviour,
    Nothing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// The diff has a change for the thread, and the coder does not deny it.
    Changed,
    /// The diff cannot tell.
    Unclear,
    NotDone,
}

#[derive(Debug, Clone)]
pub struct Outcome<'a> {
    pub thread: &'a Thread,
    pub state: State,
    pub seen: Seen<'a>,
    /// What the coder said of this thread. It is no evidence.
    pub account: Option<&'a str>,
}

pub fn outcomes(receipt: &Receipt) -> Vec<Outcome<'_>> {
    let reports = REPORT.captures_iter(receipt.summary.as_deref().unwrap_or_default());
    let reports = BTreeMap::from_iter(reports.filter_map(|found| {
        let report = (found.name("declines").is_some(), found.name("why")?.as_str().trim());
        Some((found["number"].parse::<usize>().ok()?, report))
    }));
    let numbered = (1..).zip(sightings(&receipt.evidence, &receipt.request));
    let outcomes = numbered.map(|(number, (thread, seen))| {
        let (declines, account) = reports.get(&number).copied().unzip();
        let state = match (&seen, declines) {
            (Seen::Suggestion, _) => State::Changed,
            (Seen::SameBehaviour, _) | (_, Some(true)) => State::NotDone,
            (Seen::Lines | Seen::Files(_), _) => State::Changed,
            (Seen::Nothing, _) if declines.is_none() || receipt.candidate.is_none() => {
                State::NotDone
            }
            _ => State::Unclear,
        };
        Outcome { thread, state, seen, account: account.filter(|it| !it.is_empty()) }
    });
    outcomes.collect()
}

/// Each thread of `request`, with what `evidence` shows about it.
pub(super) fn sightings<'a>(
    evidence: &'a Evidence,
    request: &'a Request,
) -> Vec<(&'a Thread, Seen<'a>)> {
    let (threads, touched) = (threads_of(request), &evidence.touched);
    let only_renames = evidence.inspection.edits.contains(&EditKind::Names);
    let seen = |index: usize, thread: &'a Thread| {
        let trace = evidence.threads.get(index).copied().unwrap_or(Trace::Untouched);
        // Where a line is rewritten and no logic changes, the fault was in a comment or the like.
        let mends_words = trace == Trace::Rewritten && !only_renames;
        let asks_for_behaviour = thread.asks_for_behaviour();
        let is_inert = asks_for_behaviour && keeps_behaviour(evidence) && !mends_words;
        let meant = files_meant(thread, asks_for_behaviour, touched);
        let all = Vec::from_iter(changed(touched));
        match trace {
            Trace::Suggestion => Seen::Suggestion,
            _ if is_inert => Seen::SameBehaviour,
            Trace::Rewritten | Trace::Beside => Seen::Lines,
            Trace::File => Seen::Files(Vec::from_iter(thread.path())),
            _ if !meant.is_empty() => Seen::Files(meant),
            Trace::Elsewhere => Seen::Elsewhere,
            Trace::Untouched => match (&thread.place, threads.len()) {
                _ if all.is_empty() => Seen::Nothing,
                (None, 1) => Seen::Files(all),
                (None, _) => Seen::Unplaced(all),
                (Some(_), 1) => Seen::OtherFiles(all),
                (Some(_), _) => Seen::Nothing,
            },
        }
    };
    threads.iter().enumerate().map(|(index, thread)| (thread, seen(index, thread))).collect()
}

/// Whether the change is known to consist of edits that cannot alter what the code does.
pub(super) fn keeps_behaviour(evidence: &Evidence) -> bool {
    use EditKind::{Data, Imports, Logic, Tooling};
    let edits = &evidence.inspection.edits;
    !edits.is_empty() && !edits.iter().any(|edit| matches!(edit, Logic | Imports | Data | Tooling))
}

fn changed(touched: &Touched) -> impl Iterator<Item = &str> {
    let Touched { source, tests, runner_config, documents, .. } = touched;
    let others = tests.iter().chain(runner_config).filter(|path| !source.contains(*path));
    source.iter().chain(others).chain(documents).map(String::as_str)
}

/// The other changed files that a thread asks for: by name, or as "a test" or "the changelog".
fn files_meant<'a>(
    thread: &Thread,
    asks_for_behaviour: bool,
    touched: &'a Touched,
) -> Vec<&'a str> {
    let prose = thread.prose().to_lowercase();
    let says = |list| !asks_for_behaviour && words(&prose).any(|it| is_among(it, list));
    let wants_tests = says("test tests untested coverage");
    let wants_documents = says("readme changelog doc docs document documentation");
    let is_meant = |path: &&str| {
        let name = file_name(path).to_lowercase();
        wants_tests && touched.tests.contains(*path)
            || wants_documents && touched.documents.contains(*path)
            || thread.path() != Some(*path) && name.contains('.') && prose.contains(&name)
    };
    changed(touched).filter(is_meant).collect()
}
