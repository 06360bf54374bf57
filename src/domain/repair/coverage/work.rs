//! What the coder is to cover, or the reason why there is nothing.

use crate::domain::{
    evidence::{
        Rule,
        hold::{Hold, MutantFate},
    },
    finding::{Finding, Severity},
    receipt::Receipt,
    text::{counted, some_of},
};

/// The most stretches of lines, and the most faults, that one run hands to its coder.
const MAX_OF_EACH: usize = 50;

/// Why `fix coverage` starts no coder.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Uncoverable {
    /// Holds what was measured, as sentences.
    #[error("There is nothing to cover. {0}")]
    NothingLeft(String),
    /// Holds the tests, and the files that do not load.
    #[error("The tests fail on this branch, so nothing was measured. These must pass first: {}.", some_of(.0))]
    Red(Vec<String>),
    /// Holds the root error.
    #[error("The tests do not run on this branch, so nothing was measured. The error is `{0}`.")]
    Broken(String),
    /// Holds the reasons, as sentences.
    #[error("The change cannot be measured. {0}")]
    Unmeasurable(String),
}

/// Whether a `review` should offer the command, which does not work without mutants.
pub fn is_called_for(review: &Receipt) -> bool {
    let mut rules = review.findings.iter().filter_map(Rule::of);
    review.policy.verify.mutation_seconds != Some(0)
        && rules.any(|it| matches!(it, Rule::UntestedLines | Rule::MutantSurvives))
}

/// The lines that no test runs and the faults that none notices, as findings to fix.
pub fn work_in(hold: &Hold) -> Result<Vec<Finding>, Uncoverable> {
    let work = Vec::from_iter(left_open(hold, Severity::Medium));
    let ((_, lines), (_, faults)) = (hold.lines(), hold.faults());
    let mut said = hold.unmeasured.clone();
    if let untried @ 1.. = hold.with(MutantFate::Untried).count() {
        said.push(format!("There was no time for {}.", counted(untried, "more deliberate fault")));
    }
    let said = said.join(" ");
    match (work.is_empty(), lines) {
        (false, _) => Ok(work),
        (true, 0) if !said.is_empty() => Err(Uncoverable::Unmeasurable(said)),
        (true, 0) => Err(Uncoverable::NothingLeft(
            "No changed line is one that these tests are expected to run.".to_owned(),
        )),
        (true, _) => {
            let (lines, faults) = (counted(lines, "line"), counted(faults, "deliberate fault"));
            let text = format!("Tests run the change's {lines}, and catch {faults}. {said}");
            Err(Uncoverable::NothingLeft(text.trim_end().to_owned()))
        }
    }
}

pub(super) fn left_open(hold: &Hold, severity: Severity) -> impl Iterator<Item = Finding> {
    let unrun = hold.unrun.iter().take(MAX_OF_EACH).map(move |stretch| Finding {
        body: "Add a test that runs this code and checks what it does.".to_owned(),
        ..stretch.finding(severity)
    });
    let survivors = hold.with(MutantFate::Survived).take(MAX_OF_EACH);
    unrun.chain(survivors.map(move |mutant| mutant.finding(severity)))
}
