//! Applies the critics' suggestions, and runs their reproducers and the suite on the result.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::{
    domain::{
        change::Change,
        critique::{anchor::Code, merge::have_different_tests},
        evidence::{Evidence, NotRun, trial::Attempt},
        finding::Finding,
        id::Sha,
        reproduction::{Reproducer, SuggestionOutcome, SuggestionTrial},
    },
    git::Edit,
    pipeline::run::Run,
};

/// The most suggestions that one assessment tries. Each costs a run of the suite.
const MAX_SUGGESTIONS: usize = 3;

/// No further suggestion is tried once they have taken this long.
const TIME: Duration = Duration::from_mins(5);

/// The most pairs of findings that one assessment compares by their suggestions.
const MAX_COMPARISONS: usize = 3;

pub struct Suggestions<'a> {
    run: &'a Run,
    change: &'a Change<'a>,
    /// What the suite showed at the head.
    evidence: &'a Evidence,
    comparisons: usize,
}

impl<'a> Suggestions<'a> {
    pub fn new(run: &'a Run, change: &'a Change<'a>, evidence: &'a Evidence) -> Self {
        Self { run, change, evidence, comparisons: 0 }
    }

    /// Tries the suggestions of the reproduced `findings`, in order, and drops those that fail.
    pub fn try_all(&self, findings: &mut [Finding]) -> Result<()> {
        let (began, mut count) = (Instant::now(), 0);
        for finding in findings {
            let earlier = finding.suggestion_trial.as_ref().map(|trial| trial.outcome);
            let is_due = earlier.is_none_or(|outcome| outcome == SuggestionOutcome::Untried);
            let Some(test) = proof_of(finding).filter(|_| is_due) else { continue };
            let Some(commit) = self.applied(finding)? else { continue };
            count += 1;
            let (outcome, detail) = if count <= MAX_SUGGESTIONS && began.elapsed() < TIME {
                self.try_one(&commit, test)?
            } else {
                (SuggestionOutcome::Untried, Some("one review tries only a few".to_owned()))
            };
            finding.suggestion.take_if(|_| outcome.drops_the_suggestion());
            let commit = self.change.head.clone();
            finding.suggestion_trial = Some(SuggestionTrial { outcome, detail, commit });
        }
        Ok(())
    }

    /// Whether a suggestion fixes the reproducer of one finding and not that of the other, which
    /// shows that there are two faults.
    pub fn tell_apart(&mut self, a: &Finding, b: &Finding) -> Result<bool> {
        let (Some(one), Some(other)) = (proof_of(a), proof_of(b)) else { return Ok(false) };
        if !have_different_tests(a, b) || self.comparisons == MAX_COMPARISONS {
            return Ok(false);
        }
        let suggesting = if a.suggestion.is_some() { a } else { b };
        let Some(commit) = self.applied(suggesting)? else { return Ok(false) };
        self.comparisons += 1;
        let passes = |test| anyhow::Ok(self.attempt(&commit, test)? == Attempt::Passed);
        Ok(passes(one)? != passes(other)?)
    }

    fn try_one(
        &self,
        commit: &Sha,
        test: &Reproducer,
    ) -> Result<(SuggestionOutcome, Option<String>)> {
        self.run.report_step("trying a critic's suggestion");
        match self.attempt(commit, test)? {
            Attempt::Passed => {}
            Attempt::NotRun(why) => return Ok((SuggestionOutcome::Untried, Some(why))),
            failure => return Ok((SuggestionOutcome::DoesNotFix, Some(failure.message()))),
        }
        let suites = match self.evidence.not_run {
            // What fails here for want of CI's machines would be blamed on the suggestion.
            Some(NotRun::LeftToCi) => Ok(Err("`verify.checks` leaves it to CI".to_owned())),
            _ => self.run.floor.run_suite(self.change, commit),
        };
        self.run.check_cancelled()?;
        Ok(match suites? {
            Ok(suites) => self.evidence.judge_suggestion(&suites),
            Err(why) => {
                (SuggestionOutcome::FixesReproducer, Some(format!("the suite was not run: {why}")))
            }
        })
    }

    fn attempt(&self, commit: &Sha, test: &Reproducer) -> Result<Attempt> {
        let attempt = self.run.floor.attempt(self.change, commit, test);
        self.run.check_cancelled()?;
        attempt
    }

    /// The head with the finding's suggestion applied, if it has one.
    fn applied(&self, finding: &Finding) -> Result<Option<Sha>> {
        let (repo, head) = (self.run.repo(), self.change.head);
        let Some(path) = finding.path.clone() else { return Ok(None) };
        let text = repo.read_text(head, &path)?.unwrap_or_default();
        let Some(edited) = Code::new(&text, None).with_suggestion(finding) else { return Ok(None) };
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let content = String::from_iter(edited.lines().flat_map(|line| [line, line_end])).into();
        repo.compose(head, &[Edit::Write { path, content }]).map(Some)
    }
}

/// The reproducer that proved the finding.
fn proof_of(finding: &Finding) -> Option<&Reproducer> {
    finding.proof.and(finding.reproducer.as_ref())
}
