//! `advise` and `apply`.

use crate::{
    bot::{advice::adviser, branch::GitHubBranch, handled::Handled, job::Job, run_inputs},
    domain::{advice::NotApplied, conversation::refusal::Refusal, id::AdviceId},
    gate::{self, Flow},
    pipeline::AtlasOrder,
    render::comment::{Markdown, advice},
};

pub(super) fn advise(job: &Job) -> Flow<Markdown> {
    run_inputs::policy(job)?;
    Ok(advice::list(&job.links, &adviser(job)?.advice()?))
}

/// The cure has nothing to do with the pull request or issue, so the run gets none of its text.
pub(super) fn apply(job: Job, id: &AdviceId) -> Flow<Handled> {
    run_inputs::policy(&job)?;
    let order = adviser(&job)?.order(id, &job.head)?.map_err(Refusal::NotApplied)?;
    if job.topic.is_fork() {
        return Err(Refusal::NotApplied(NotApplied::Fork).into());
    }
    let asker = job.context.task.comment().map(|comment| comment.author.to_string());
    let mut branch = GitHubBranch::of(job);
    let end = gate::start(&mut branch, &AtlasOrder { asker, ..order })?;
    branch.handled(end)
}
