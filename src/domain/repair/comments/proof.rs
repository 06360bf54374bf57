//! Decides what proof a change owes, from what it does to the threads. The coder has no say.

use super::{
    outcome::{Seen, keeps_behaviour, sightings},
    review::Thread,
};
use crate::domain::{
    evidence::{Evidence, Rule},
    finding::{Finding, Severity},
    request::Request,
};

/// Whether the change acts on some threads, and none of those asks for other behaviour.
pub fn needs_no_proof(evidence: &Evidence, request: &Request) -> bool {
    let sightings = sightings(evidence, request);
    let has_thread =
        |path: &String| sightings.iter().any(|(it, _)| it.path() == Some(path.as_str()));
    // The cause of a fault may be in a file that no thread is on.
    let goes_further = !evidence.touched.source.iter().all(has_thread);
    let calls_for_proof = |(thread, seen): &(&Thread, Seen)| {
        thread.asks_for_behaviour() && (goes_further || *seen != Seen::Nothing)
    };
    sightings.iter().any(|(_, seen)| is_acted_on(seen))
        && (keeps_behaviour(evidence) || !sightings.iter().any(calls_for_proof))
}

/// Refuses a change that can have met no thread. An edit to logic may meet one from afar.
pub fn judge(evidence: &Evidence, request: &Request) -> Option<Finding> {
    let sightings = sightings(evidence, request);
    let is_idle = !sightings.is_empty()
        && keeps_behaviour(evidence)
        && !sightings.iter().any(|(_, seen)| is_acted_on(seen));
    is_idle.then(|| {
        Rule::ThreadsUnaddressed.finding(Severity::High, "").saying(
            "The change does nothing that a thread asks for",
            "It changes no behaviour, and no line or file of a thread that asks for something \
             else. Do what the threads ask.",
        )
    })
}

fn is_acted_on(seen: &Seen) -> bool {
    !matches!(seen, Seen::OtherFiles(_) | Seen::SameBehaviour | Seen::Nothing)
}
