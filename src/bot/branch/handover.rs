//! Offers an approved change as suggestions or a patch, where the branch cannot be written.

use crate::{
    bot::{
        job::Job,
        review::{commentable, on_lines},
    },
    domain::{
        conversation::{
            layout::as_suggestions,
            marker::{ReplyMarker, TriggerId},
        },
        proposal::Proposal,
    },
    gate::{Flow, Push},
    render::comment::{
        Body,
        proposal::{self, UnpushedComment, Unwritable},
    },
};

const MAX_SUGGESTIONS: usize = 20;

pub(super) fn post(job: &Job, proposal: &Proposal, why: &Unwritable) -> Flow<Push> {
    let id = proposal.id();
    let unedited = job.repo.before_edits(&proposal.head, &proposal.candidate)?;
    let patch = &job.repo.patch(&unedited, &proposal.candidate)?;
    let is_merge = proposal.receipt.request.merge.is_some();
    let comment = UnpushedComment {
        id: &id,
        why,
        clone_url: &job.remote()?.url,
        reference: &format!("refs/atlasbot/proposals/{}/{id}", job.topic.number),
        patch,
        is_merge,
        suggested: !is_merge && is_plain_text(patch) && suggest(job, proposal)?,
    };
    job.context.conversation.answer(&job.context.task.cause, None, comment.text())?;
    Ok(Push::HandedOver)
}

/// A suggestion cannot carry a carriage return, another encoding than UTF-8, or a mode.
fn is_plain_text(patch: &str) -> bool {
    !patch.contains(['\r', char::REPLACEMENT_CHARACTER]) && !patch.contains("\nnew mode ")
}

/// Returns whether a review now carries the whole change as suggestions.
fn suggest(job: &Job, proposal: &Proposal) -> Flow<bool> {
    let conversation = &job.context.conversation;
    let cause = TriggerId::of(&["suggestions", proposal.candidate.as_str()]);
    let marker = ReplyMarker { to: cause, pushed: None };
    if conversation.reviews::<ReplyMarker>()?.contains(&marker) {
        return Ok(true);
    }
    let change = job.repo.diff(&proposal.head, &proposal.candidate)?;
    let comments = as_suggestions(&change, &commentable(job)).and_then(|replacements| {
        let comment = |replacement| {
            let text = proposal::suggestion(replacement)?;
            Some(on_lines(&replacement.anchor, &Body::new(&marker, text)))
        };
        replacements.iter().map(comment).collect::<Option<Vec<_>>>()
    });
    let Some(comments) = comments.filter(|comments| comments.len() <= MAX_SUGGESTIONS) else {
        return Ok(false);
    };
    let body = Body::new(&marker, proposal::suggestions(&proposal.id()));
    let posted = conversation.post_review(&proposal.head, &body, comments);
    Ok(job.context.attempt.unless_worth_retrying(posted)?.is_ok())
}
