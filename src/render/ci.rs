//! What CI reported, and what its failed steps did in the sandbox, for the rows of the evidence.

use crate::domain::{
    ci::{CiState, reported::Reported},
    evidence::Evidence,
    repair::ci::{failure::MissingLog, judge::diagnoses, trial::Diagnosis},
    request::Request,
    text::some_of,
};

/// The result of the checks that stand in for the tests.
pub(super) fn reported(reported: &Reported) -> Option<String> {
    let states = [(CiState::Failed, "failed"), (CiState::Passed, "passed")];
    let ended = states.into_iter().filter_map(|(state, word)| {
        let names = reported.named(state);
        (!names.is_empty()).then(|| format!("{} {word}", some_of(&names)))
    });
    let ended = Vec::from_iter(ended).join("; ");
    (!ended.is_empty() && reported.edited.is_empty()).then(|| format!("{ended}, as reported by CI"))
}

/// A sentence for each failure that `fix ci` took up, unless a gap tells of it.
pub(super) fn repairs(request: &Request, evidence: &Evidence) -> Vec<String> {
    let all = Vec::from_iter(evidence.ci_repair.iter().flat_map(|it| diagnoses(request, it)));
    let has_work = all.iter().any(|(.., diagnosis)| diagnosis.calls_for_a_change());
    let mut sentences = Vec::new();
    for (failure, trial, diagnosis) in all {
        if diagnosis == Diagnosis::Reproduced || has_work && diagnosis.is_not_the_changes() {
            sentences.push(diagnosis.explain(failure, trial));
        }
        sentences.extend(failure.missing_log.map(|why| missing_log(&failure.check, why)));
    }
    sentences.dedup();
    sentences
}

pub(super) fn missing_log(check: &str, why: MissingLog) -> String {
    match why {
        MissingLog::Forbidden => {
            format!("The log of `{check}` cannot be read without `actions: read`.")
        }
        MissingLog::Expired => format!("The log of `{check}` has expired."),
        MissingLog::Absent => format!("GitHub has no log of `{check}`."),
    }
}
