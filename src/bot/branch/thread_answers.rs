//! Tells each review thread of a pushed proposal what became of it. Resolving is the reviewer's.

use crate::{
    bot::job::Job,
    domain::{
        conversation::marker::TriggerId,
        proposal::Proposal,
        repair::comments::{State, outcomes},
    },
    gate::Flow,
    github::ReviewCommentId,
    render::comment::repair::comments::answer,
};

pub(super) fn post(job: &Job, proposal: &Proposal) -> Flow<()> {
    let (context, commit) = (job.context, &proposal.candidate);
    // A review has no thread to answer in.
    for outcome in outcomes(&proposal.receipt).iter().filter(|it| it.thread.place.is_some()) {
        let first = ReviewCommentId(outcome.thread.id);
        let cause = match outcome.state {
            State::Changed => outcome.thread.done_cause(),
            _ => TriggerId::of(&["thread", &first.to_string(), commit.as_str()]),
        };
        let text = answer(&job.links, commit, outcome);
        let posted = context.conversation.answer(&cause, Some(first), text);
        // The push has happened, and must be announced whatever becomes of a reply.
        if let Err(error) = context.attempt.unless_worth_retrying(posted)? {
            tracing::warn!("{error}");
        }
    }
    Ok(())
}
