//! What one run, dismissal, `revise` or approval adds to the history.

use jiff::Timestamp;

use super::{
    likeness::has_a_subject,
    receipt::Symptoms,
    symptom::{Seen, Symptom},
};
use crate::domain::{
    finding::{Dismissal, Severity, Source},
    id::{AdviceId, RunId, digest},
    memory::{BranchFiles, worth_keeping},
    receipt::Receipt,
    request::Goal,
};

#[derive(Clone, Copy)]
pub enum News<'a> {
    Ran(&'a Receipt),
    /// A writer dismissed a finding. The files are the target branch's.
    Dismissed(&'a Dismissal, &'a BranchFiles),
    /// A writer gave this feedback on a proposal.
    Feedback(&'a str),
    /// The proposal with this receipt was approved and pushed.
    Approved(&'a Receipt),
}

/// Where news comes from.
#[derive(Debug, Clone, Default)]
pub struct Occasion {
    /// This is the same for every delivery of one event.
    pub key: String,
    /// The pull request or issue.
    pub number: Option<u64>,
    pub is_fork: bool,
    /// Whether a summary follows, which may mention a piece of advice.
    pub has_summary: bool,
}

#[derive(Debug)]
pub struct Observation {
    /// News with the same key is counted once.
    pub(super) key: String,
    pub(super) run: Option<RunId>,
    pub(super) number: Option<u64>,
    pub(super) at: Timestamp,
    /// When the commit that the run started from was made.
    pub(super) code_date: Timestamp,
    pub(super) symptoms: Symptoms,
    /// The advice that an approval has carried out.
    pub(super) cured: Vec<AdviceId>,
}

impl Observation {
    pub fn of(news: News, occasion: &Occasion, code_date: Timestamp, at: Timestamp) -> Self {
        let key = |kind: &str, what: &str| digest(&[kind, what])[..12].to_owned();
        let only = |seen| Symptoms { seen: Vec::from_iter(seen), ..Symptoms::default() };
        let blank = Self {
            key: key("run", &occasion.key),
            run: None,
            number: occasion.number,
            at,
            code_date,
            symptoms: Symptoms::default(),
            cured: Vec::new(),
        };
        match news {
            // A run that tries a cure is expected to meet the symptom.
            News::Ran(Receipt { request, .. })
                if request.advice.is_some() || request.goal == Some(Goal::Setup) =>
            {
                blank
            }
            News::Ran(receipt) => {
                let symptoms = Symptoms::of(receipt, occasion.is_fork);
                Self { run: Some(receipt.run.clone()), symptoms, ..blank }
            }
            News::Dismissed(dismissal, files) => Self {
                key: key("dismissal", &format!("{:?} {}", occasion.number, dismissal.finding.id)),
                symptoms: only(dismissed(dismissal, files, occasion.is_fork)),
                ..blank
            },
            News::Feedback(text) => {
                let text = worth_keeping(text).filter(|text| has_a_subject(text));
                let seen = text.map(|text| Symptom::Feedback { text: text.clone() }.seen(text));
                Self { key: key("feedback", &occasion.key), symptoms: only(seen), ..blank }
            }
            News::Approved(receipt) => {
                Self { key: key("approval", &occasion.key), cured: cured_by(receipt), ..blank }
            }
        }
    }

    pub fn cures_something(&self) -> bool {
        !self.cured.is_empty()
    }

    /// Hides secrets in what tests and tools printed.
    pub fn scrubbed(mut self, scrub: impl Fn(&str) -> String) -> Self {
        self.symptoms.seen.iter_mut().for_each(|seen| seen.detail = scrub(&seen.detail));
        self
    }
}

/// A fork's author can steer a critic's title and name a file, so neither is kept for a fork.
fn dismissed(dismissal: &Dismissal, files: &BranchFiles, is_fork: bool) -> Option<Seen> {
    let (finding, reason) = (&dismissal.finding, worth_keeping(&dismissal.reason));
    let symptom = match finding.source {
        // No number of dismissals makes it wise to stop looking for the worst.
        _ if finding.severity == Severity::Critical => return None,
        Source::Floor if is_a_name(&finding.rule) => {
            Symptom::DismissedRule { rule: finding.rule.clone() }
        }
        Source::Floor => return None,
        Source::Critic => {
            let about = if is_fork { reason.clone() } else { worth_keeping(&finding.title) };
            Symptom::DismissedKind { about: about.filter(|about| has_a_subject(about))? }
        }
    };
    let folder = finding.path.as_deref().and_then(|path| path.rsplit_once('/'));
    let path = folder.and_then(|(folder, _)| files.anchor(folder)).map(str::to_owned);
    Some(Seen { path, ..symptom.seen(reason.unwrap_or_default()) })
}

/// A tool's report can call its rule anything.
fn is_a_name(rule: &str) -> bool {
    rule.len() <= 200 && rule.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/@".contains(c))
}

fn cured_by(Receipt { evidence, request, .. }: &Receipt) -> Vec<AdviceId> {
    let (base, head) = (evidence.base_results(), evidence.results());
    let repaired = base.failures().filter(|test| head.passed(&test.id));
    let repaired = repaired.map(|test| Symptom::RedTest { test: test.id.to_string() }.id());
    repaired.chain(request.advice.iter().map(|applied| applied.id.clone())).collect()
}
