//! The words and colours of verdicts and states.

use maud::Markup;

use super::parts::{Tone, badge};
use crate::domain::{delivery::State, run_state::RunState, verdict::Verdict};

pub fn of_verdict(verdict: Verdict) -> (Tone, &'static str) {
    match verdict {
        Verdict::Clean => (Tone::Good, "verified"),
        Verdict::Incomplete => (Tone::Unsure, "incomplete"),
        Verdict::Disputed => (Tone::Warning, "disputed"),
        Verdict::Blocked => (Tone::Bad, "blocked"),
    }
}

pub fn verdict_badge(verdict: Verdict) -> Markup {
    let (tone, word) = of_verdict(verdict);
    badge(tone, word)
}

pub struct StateLabel {
    tone: Tone,
    pub name: &'static str,
    /// What the state means, where its name does not say it all.
    pub meaning: &'static str,
}

/// Only a push is green, so that no other state passes for a verdict.
pub fn of_state(state: RunState) -> StateLabel {
    use {RunState::*, Tone::*};
    let (tone, name, meaning) = match state {
        Running => (Active, "running", "The run is under way. Reload the page to follow it."),
        Finished => (Unsure, "finished", ""),
        Answered => (Unsure, "answered", "A model answered the question. Nothing was changed."),
        Proposed => {
            (Active, "waiting for approval", "Nothing is pushed until a maintainer approves.")
        }
        Stale => (
            Warning,
            "stale",
            "The branch has moved since this proposal was checked. Approving it pushes nothing: \
             the change is made again on the new head, and offered anew.",
        ),
        AwaitsPlanApproval => (
            Active,
            "waiting for plan approval",
            "No code is written until a maintainer approves the plan.",
        ),
        AwaitsTestCommand => {
            (Active, "waiting for a test command", "The run asked which command runs the tests.")
        }
        AwaitsCi => (Active, "waiting for CI", "The check completes when CI does."),
        BeingRevised => (
            Active,
            "being revised",
            "Nobody can approve the proposal while a later run revises it.",
        ),
        Pushed => (Good, "pushed", "The proposal was approved, and its commit is on the branch."),
        HandedOver => (
            Unsure,
            "handed over",
            "The proposal was approved, but the bot cannot write the branch, so it posted the patch.",
        ),
        Replayed => (
            Unsure,
            "stale, replayed",
            "The branch had moved when the proposal was approved, so a later run made it again.",
        ),
        Rejected => (Unsure, "rejected", "A maintainer turned it down. Nothing was pushed."),
        Expired => (Unsure, "expired", "Nobody decided in time. Nothing was pushed."),
        Closed => (Unsure, "closed", "The pull request was closed while this run waited."),
        Rechecked => (
            Unsure,
            "reviewed again",
            "A later review of the same commit, as after a dismissal, holds the verdict that counts.",
        ),
        Superseded => (Unsure, "superseded", "A later push or request took this run's place."),
        Cancelled => (Unsure, "cancelled", "A maintainer stopped the run."),
        Refused => {
            (Warning, "refused", "The run could not do what was asked, and changed nothing.")
        }
        Interrupted => (Warning, "interrupted", "The run was cut off before it reached a verdict."),
        Failed => (Bad, "failed", "An error ended the run."),
    };
    StateLabel { tone, name, meaning }
}

pub fn state_badge(state: RunState) -> Markup {
    let label = of_state(state);
    badge(label.tone, label.name)
}

pub const DELIVERY_STATES: [State; 7] = [
    State::Waiting,
    State::Running,
    State::Done,
    State::Failed,
    State::Refused,
    State::Superseded,
    State::Cancelled,
];

pub fn delivery_badge(state: State) -> Markup {
    let tone = match state {
        State::Waiting | State::Running => Tone::Active,
        State::Done | State::Superseded | State::Cancelled => Tone::Unsure,
        State::Refused => Tone::Warning,
        State::Failed => Tone::Bad,
    };
    badge(tone, state.as_str())
}
