//! Has the critics read a change in parallel, one batch of files at a time.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::OnceLock,
};

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::{
    history::History,
    reading_list::{ReadingList, reading_list},
};
use crate::{
    agent::{
        Agents, Checks, CriticAnswer, CriticInput, Fault, RawFinding, TaskContext, TaskResult,
        listed_bytes,
    },
    domain::{
        change::{Change, Subject},
        critique::reading::{self, Batch, Exclusions},
        diff::Diff,
        finding::{Dismissal, Finding, Gap},
        id::{Sha, digest},
        overview::Overview,
        receipt::Skipped,
        role::{Critic, Role},
        scope::Paths,
        text::some_of,
    },
    floor::Floor,
    git::LazyWorktree,
    pipeline::{
        dispatch::{Dispatcher, NoModel, in_parallel},
        instructions,
        run::Run,
    },
    skills::PluginCritic,
};

/// The most bytes of related definitions and callers that one packet holds.
const RELATED_BYTES: usize = 6_000;

type Answer = Result<CriticAnswer, Fault>;

/// What the critics are told about a change.
pub struct Briefing<'a> {
    pub change: &'a Change<'a>,
    pub history: History<'a>,
    /// The results of the floor and the hooks, once they have ended.
    pub checks: &'a OnceLock<Checks>,
    /// The critics' own earlier findings that are still open.
    pub open: &'a [Finding],
    pub dismissed: &'a [Dismissal],
}

/// What the critics reported, and what they did not read.
#[derive(Default)]
pub struct Critique {
    pub reports: Vec<(Critic, RawFinding)>,
    pub gaps: Vec<Gap>,
    /// What the settings or a limit leave out, if anything.
    pub left_out: Option<String>,
    pub skipped: Vec<Skipped>,
    pub unread: Vec<String>,
    pub since: Option<Sha>,
    pub overview: Option<Overview>,
}

/// What the critics of one batch work with.
#[derive(Clone, Copy)]
struct Place<'a> {
    worktree: &'a LazyWorktree,
    /// Where the checks' results will be, if the packet lacks them.
    late_checks: Option<&'a OnceLock<Checks>>,
    stop: &'a CancellationToken,
}

/// For each reason, the critics that failed to read some paths, and those paths.
#[derive(Default)]
struct Unread(BTreeMap<String, (BTreeSet<Critic>, BTreeSet<String>)>);

/// `early` is what the checks showed before the tests began. `stop` ends the critics' tasks.
pub fn critique(
    dispatcher: Dispatcher,
    panel: &[Critic],
    briefing: &Briefing,
    early: &Checks,
    stop: &CancellationToken,
) -> Result<Critique> {
    let (Dispatcher { run, agents, .. }, change) = (dispatcher, briefing.change);
    let ReadingList { files, skipped, since } =
        reading_list(run.repo(), &exclusions(run, briefing)?, change, briefing.history.since)?;
    let files = files.iter().map(AsRef::as_ref).collect();
    let (batches, unreadable) = reading::batches(files, agents.batch_bytes(), listed_bytes);
    let mut unread = Unread::default();
    unread.add(panel, &unreadable, "too large, or not text");

    let worktree = dispatcher.checkout(change.head)?;
    // Each batch's critic is given the overview so far, and extends it to what it reads.
    let earlier = briefing.history.overview.filter(|_| since.is_some());
    let mut overview =
        (change.subject == Subject::PullRequest).then(|| Overview::begin(change.diff, earlier));
    let (mut reports, mut lasting_fault) = (Vec::new(), None::<Fault>);
    for (number, batch) in (1..).zip(&batches) {
        let paths: Vec<&str> = batch.iter().map(|file| file.path.as_str()).collect();
        if let Some(fault) = &lasting_fault {
            unread.add(panel, &paths, &fault.to_string());
            continue;
        }
        run.report_step(match batches.len() {
            1 => "the critics are reading".to_owned(),
            all => format!("the critics are reading batch {number} of {all}"),
        });
        let in_batch = BTreeSet::from_iter(paths.iter().copied());
        let checks = briefing.checks.get();
        let input = CriticInput {
            intent: briefing.history.intent(change),
            instructions: &instructions::for_paths(run, &paths)?,
            files: &Vec::from_iter(batch.iter().map(AsRef::as_ref)),
            other_paths: &Vec::from_iter(change.diff.paths().filter(|it| !in_batch.contains(it))),
            related: &related(&run.floor, change.head, batch)?,
            checks: checks.unwrap_or(early),
            overview: overview.as_ref(),
            open: briefing.open,
            dismissed: briefing.dismissed,
        };
        let about = batch_name(change, since.as_ref(), number, &paths);
        let late_checks = checks.is_none().then_some(briefing.checks);
        let place = Place { worktree: &worktree, late_checks, stop };
        for (critic, answer) in ask_all(dispatcher, panel, &input, &about, place)? {
            match answer {
                Ok(CriticAnswer { findings, account }) => {
                    reports.extend(findings.into_iter().map(|raw| (critic, raw)));
                    if let (Critic::Correctness, Some(overview)) = (critic, &mut overview) {
                        overview.revise(&account);
                    }
                }
                Err(fault) => {
                    unread.add(&[critic], &paths, &fault.to_string());
                    lasting_fault = lasting_fault.or(fault.is_lasting().then_some(fault));
                }
            }
        }
    }
    let (gaps, unread) = (unread.gaps(), unread.paths());
    let overview = overview.and_then(Overview::finish);
    Ok(Critique { reports, gaps, left_out: None, skipped, unread, since, overview })
}

fn exclusions(run: &Run, briefing: &Briefing) -> Result<Exclusions> {
    let earlier = briefing.history.since.into_iter().flat_map(|since| since.diff.paths());
    let paths = briefing.change.diff.paths().chain(earlier);
    let marks = run.repo().linguist_marks(&run.start.policy_commit, paths)?;
    Ok(Exclusions::new(Paths::new(&run.policy.review.ignore)?, marks))
}

fn related(floor: &Floor, head: &Sha, batch: &Batch) -> Result<String> {
    let diff = Diff { files: batch.iter().map(|file| file.as_ref().clone()).collect() };
    Ok(floor.related(head, &diff, RELATED_BYTES)?.iter().map(ToString::to_string).collect())
}

/// The name under which the ledger records the answers about a batch.
fn batch_name(change: &Change, since: Option<&Sha>, number: usize, paths: &[&str]) -> String {
    let name = format!("batch {number} of {}", change.head);
    match change.subject {
        Subject::Candidate => name,
        // A review's base and settings are not frozen, so they may differ when it is begun again.
        // An answer must then not be taken for one about other lines.
        Subject::PullRequest => {
            format!("{name} since {}, files {}", since.unwrap_or(change.base), &digest(paths)[..8])
        }
    }
}

/// Gives one batch to the panel and to the plugins' critics, all at once.
fn ask_all(
    dispatcher: Dispatcher,
    panel: &[Critic],
    input: &CriticInput,
    about: &str,
    Place { worktree, late_checks, stop }: Place,
) -> Result<Vec<(Critic, Answer)>> {
    let Dispatcher { run, agents, .. } = dispatcher;
    let ours = panel.iter().map(|&critic| (critic, None));
    let plugins = run.shared.extensions.critics().map(|plugin| (Critic::Plugin, Some(plugin)));
    let answers = in_parallel(ours.chain(plugins), |(critic, plugin)| {
        let task = |context: &TaskContext| {
            let context = &TaskContext { late_checks, cancel: stop, ..*context };
            match plugin {
                Some(plugin) => ask_plugin_critic(plugin, agents, context, input),
                None => agents.criticise(context, critic, input),
            }
        };
        let about = plugin.map_or(about.to_owned(), |it| format!("{about} by {}", it.name));
        Ok((critic, dispatcher.ask(Role::Critic(critic), &about, worktree, task)?))
    });
    answers.into_iter().collect()
}

/// The reproducers of a plugin's critic are dropped. One that passed would refute any finding of
/// our own critics that it had been merged with.
fn ask_plugin_critic(
    plugin: &PluginCritic,
    agents: &Agents,
    context: &TaskContext,
    input: &CriticInput,
) -> TaskResult<CriticAnswer> {
    let mut answered = agents.criticise_as(context, &plugin.name, &plugin.instructions, input);
    for finding in answered.result.iter_mut().flat_map(|answer| &mut answer.findings) {
        finding.reproducer = None;
        finding.body += &format!("\n\nFrom the plugin critic `{}`.", plugin.name);
    }
    answered
}

impl Critique {
    pub fn without_model(no_model: NoModel) -> Self {
        match no_model {
            NoModel::LeftOff(reason) => {
                Self { left_out: Some(format!("critics ({reason})")), ..Self::default() }
            }
            NoModel::Missing(gap) => Self { gaps: vec![gap], ..Self::default() },
        }
    }
}

impl Unread {
    fn add(&mut self, critics: &[Critic], paths: &[&str], reason: &str) {
        if !paths.is_empty() {
            let (all_critics, all_paths) = self.0.entry(reason.to_owned()).or_default();
            all_critics.extend(critics);
            all_paths.extend(paths.iter().map(|&path| path.to_owned()));
        }
    }

    fn gaps(&self) -> Vec<Gap> {
        let gaps = self.0.iter().map(|(reason, (critics, paths))| {
            let who = match Vec::from_iter(critics)[..] {
                [only] => format!("The {only} critic"),
                [first, second] => format!("The {first} and {second} critics"),
                _ => "The critics".to_owned(),
            };
            Gap(format!("{who} did not review {}: {reason}", some_of(&Vec::from_iter(paths))))
        });
        gaps.collect()
    }

    fn paths(&self) -> Vec<String> {
        let paths = BTreeSet::from_iter(self.0.values().flat_map(|(_, paths)| paths));
        paths.into_iter().cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_critics_did_not_read_makes_one_gap_for_each_reason() {
        let mut unread = Unread::default();
        unread.add(&Critic::PANEL, &[], "no file has this reason");
        unread.add(&[Critic::Security], &["b.py"], "it crashed");
        unread.add(&[Critic::Correctness], &["b.py"], "it crashed");
        unread.add(&Critic::PANEL, &["a.py"], "too large");
        let gaps = [
            "The correctness and security critics did not review `b.py`: it crashed",
            "The critics did not review `a.py`: too large",
        ];
        assert_eq!(unread.gaps(), gaps.map(Gap::new));
        assert_eq!(unread.paths(), ["a.py", "b.py"]);
    }
}
