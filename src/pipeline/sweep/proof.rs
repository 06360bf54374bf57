//! Tests what the critics claim: each reproducer must fail, and the verifier must uphold it.

use std::collections::HashSet;

use anyhow::Result;

use super::{context::Swept, files::SourceFiles, reading::Reading};
use crate::{
    agent::{SweepInput, VerifierAnswer},
    domain::{
        change::Change,
        critique::duplicates,
        finding::{self, Closed, Finding},
        id::digest,
        role::Role,
        sweep::{
            proof::{Shown, own_path, settle},
            tally::{Tally, Wave},
        },
    },
    pipeline::{
        assess::{
            History,
            claims::{self, Claim, ClaimState},
            trials::{self, MAX_TRIALS},
        },
        dispatch::Dispatcher,
        instructions, scrub,
    },
};

/// Tests the claims about one wave.
pub struct Prover<'a> {
    pub swept: Swept<'a>,
    pub dispatcher: Dispatcher<'a>,
    /// The wave's files.
    pub change: &'a Change<'a>,
    pub covered: &'a SourceFiles,
    pub do_tests_run: bool,
}

impl Prover<'_> {
    pub fn prove(&self, reading: Reading, so_far: &Tally) -> Result<Wave> {
        let run = self.swept.run;
        let count = reading.reports.len();
        let (mut reported, _) = claims::locate_all(run.repo(), self.change, reading.reports)?;
        reported
            .retain(|it| it.path.as_ref().is_some_and(|it| self.covered.versions.contains_key(it)));
        let (dropped, unfinished) = (count - reported.len(), reading.unfinished);
        let mut wave = Wave { dropped, unfinished, ..Wave::default() };

        let mut claims = new_claims(reported, so_far, run.repo().files(self.swept.head)?);
        wave.unproven = claims.extract_if(.., |it| it.finding.reproducer.is_none()).count();
        for Claim { finding, .. } in claims.split_off(claims.len().min(MAX_TRIALS)) {
            self.leave(&mut wave, &finding, "there were too many claims to try at once");
        }
        let mut reproduced = Vec::new();
        let history = History::default();
        for tried in trials::try_all(run, Some(self.dispatcher), self.change, history, claims)? {
            let mut finding = tried.claim.finding;
            match settle(&mut finding, self.do_tests_run) {
                Shown::Bug => reproduced.push(finding),
                Shown::Passes => {
                    wave.refuted.push(refuted(finding, "Its reproducer passes.".into()))
                }
                Shown::Nothing => wave.unproven += 1,
                Shown::Unknown(why) => self.leave(&mut wave, &finding, &why),
            }
        }
        for (answer, finding) in self.ask_verifier(&reproduced)?.into_iter().zip(reproduced) {
            match answer {
                Some(VerifierAnswer { refuted: false, reason }) => {
                    let mut finding = Finding { upheld: Some(reason), ..finding };
                    scrub::finding(&run.engine, &mut finding);
                    unite(&mut wave.upheld, finding);
                }
                Some(VerifierAnswer { reason, .. }) => {
                    wave.refuted
                        .push(refuted(finding, format!("The verifier refutes it: {reason}")));
                }
                None => {
                    let spent = run.shared.budget.admit(0).err().map(|fault| format!(": {fault}"));
                    let why = format!("the verifier gave no answer{}", spent.unwrap_or_default());
                    self.leave(&mut wave, &finding, &why);
                }
            }
        }
        Ok(wave)
    }

    /// Counts a claim that could not be decided, and has its file read again by a later sweep. If it
    /// is about a file of another wave, the whole wave must be read again to bring it back.
    fn leave(&self, wave: &mut Wave, finding: &Finding, why: &str) {
        wave.undecided += 1;
        let own = finding.path.as_deref().filter(|path| self.change.diff.file(path).is_some());
        for path in self.change.diff.paths().filter(|path| own.is_none_or(|own| own == *path)) {
            wave.unfinished.entry(path.to_owned()).or_insert_with(|| why.to_owned());
        }
    }

    fn ask_verifier(&self, findings: &[Finding]) -> Result<Vec<Option<VerifierAnswer>>> {
        let Self { swept, dispatcher, .. } = *self;
        if findings.is_empty() {
            return Ok(Vec::new());
        }
        swept.run.report_step("the verifier is checking the claims against the documentation");
        dispatcher.ask_each(swept.head, findings, |finding, worktree| {
            let file = swept.whole(finding.path.as_deref())?;
            let input = SweepInput {
                instructions: &instructions::for_paths(swept.run, &Vec::from_iter(file.paths()))?,
                files: &Vec::from_iter(&file.files),
                related: &swept.related(&file)?,
                unrun: &[],
                known: &[],
            };
            let tests = Vec::from_iter(finding.proofs().map(|test| test.content.as_str()));
            let about = format!("{} with {} at {}", finding.id, &digest(&tests)[..8], swept.head);
            dispatcher.ask(Role::Verifier, &about, worktree, |context| {
                dispatcher.agents.verify_existing(context, finding, &input)
            })
        })
    }
}

/// The reports that repeat no open or dismissed finding, worst first. Each has a reproducer's path
/// of its own, which is none of the repository's `files`.
fn new_claims(reported: Vec<Finding>, so_far: &Tally, files: Vec<String>) -> Vec<Claim> {
    let Tally { open, dismissed, .. } = so_far;
    let earlier = open.iter().map(|it| Claim { finding: it.clone(), state: ClaimState::Open });
    let claims = claims::combine(earlier.collect(), reported, dismissed).into_iter();
    let mut new =
        Vec::from_iter(claims.filter(|it| it.state == ClaimState::New).map(|it| it.finding));
    new.retain(|finding| !open.iter().any(|known| duplicates::seem_one(known, finding, false)));
    finding::sort(&mut new);

    let mut taken: HashSet<_> =
        open.iter().flat_map(Finding::proofs).map(|it| it.path.clone()).chain(files).collect();
    for test in new.iter_mut().filter_map(|finding| finding.reproducer.as_mut()) {
        test.path = own_path(&test.path, &mut taken);
    }
    new.into_iter().map(|finding| Claim { finding, state: ClaimState::New }).collect()
}

fn unite(upheld: &mut Vec<Finding>, finding: Finding) {
    match upheld.iter_mut().find(|kept| duplicates::seem_one(kept, &finding, true)) {
        Some(kept) => duplicates::unite(kept, finding),
        None => upheld.push(finding),
    }
}

/// A test that fails proves nothing once its expectation is found to be wrong.
fn refuted(finding: Finding, reason: String) -> Closed {
    Closed { finding: Finding { proof: None, ..finding }, reason }
}
