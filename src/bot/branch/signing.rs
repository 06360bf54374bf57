//! Has GitHub make a proposal's commits again, signed, where the branch rules ask for that.

use std::collections::BTreeMap;

use crate::{
    bot::{attempt::Mode, job::Job, topic::Source},
    domain::{
        id::Sha,
        proposal::{Proposal, Signing},
    },
    gate::Flow,
    git::PushError,
    github,
};

const RULE_IS_NEW: &str = "the rule was not known when the proposal was made";

#[derive(Debug, thiserror::Error)]
enum NotSigned {
    #[error("GitHub did not sign the commit ({0}); it signs only for an App or a workflow")]
    NoSignature(String),
    #[error("the commit that GitHub made is not the verified change")]
    OtherChange,
    #[error(transparent)]
    Api(#[from] github::Error),
    #[error(transparent)]
    Upload(#[from] PushError),
    #[error("{0:#}")]
    Git(#[from] anyhow::Error),
}

impl NotSigned {
    fn is_transient(&self) -> bool {
        match self {
            Self::NoSignature(_) | Self::OtherChange | Self::Upload(PushError::Refused(_)) => false,
            Self::Api(error) => error.is_transient(),
            Self::Upload(_) | Self::Git(_) => true,
        }
    }
}

/// Returns the proposal to offer in place of this one.
pub(super) fn sign(job: &Job, proposal: Proposal) -> Flow<Proposal> {
    let attempt = job.context.attempt;
    // A runner has no second attempt, so it offers the work, and approval reads the rules again.
    if !attempt.unless_worth_retrying(is_required(job))?.unwrap_or(false) {
        return Ok(proposal);
    }
    match signed_copies(job, &proposal) {
        Ok(copies) => Ok(proposal.signed_as(&copies)),
        Err(why) if why.is_transient() && attempt.mode == Mode::Server => Err(why.into()),
        Err(why) => Ok(Proposal { signing: Signing::Failed(why.to_string()), ..proposal }),
    }
}

/// Why the proposal lacks a signature that it needs. One unsigned commit would block the merge.
pub(super) fn missing(job: &Job, proposal: &Proposal) -> github::Result<Option<String>> {
    Ok(match &proposal.signing {
        Signing::Signed => None,
        Signing::Failed(why) => Some(why.clone()),
        Signing::NotRequired => is_required(job)?.then(|| RULE_IS_NEW.to_owned()),
    })
}

/// A rule on the target blocks the merge, and one on the pull request's own branch the push.
fn is_required(job: &Job) -> github::Result<bool> {
    let client = job.context.client;
    Ok(client.requires_signatures(&job.topic.target)?
        || match &job.topic.source {
            Source::Branch(name) => client.requires_signatures(name)?,
            Source::Fork { .. } | Source::Issue => false,
        })
}

/// Maps each of the proposal's commits to its signed copy, which is then in our mirror.
///
/// A passing ref carries our trees to GitHub, and its commits back to us.
fn signed_copies(job: &Job, proposal: &Proposal) -> Result<BTreeMap<Sha, Sha>, NotSigned> {
    let records = job.repo.records(Some(job.remote()?));
    let carrier = format!("signing/{}", job.topic.number);
    records.put(&carrier, &proposal.candidate, &proposal.id())?;
    let copies = copy_and_check(job, proposal, &carrier);
    if let Err(error) = records.delete(&carrier) {
        tracing::warn!("{error}");
    }
    copies
}

fn copy_and_check(
    job: &Job,
    proposal: &Proposal,
    carrier: &str,
) -> Result<BTreeMap<Sha, Sha>, NotSigned> {
    let (client, repo, head) = (job.context.client, &job.repo, &proposal.head);
    let (mut copies, mut tip) = (Vec::new(), head.clone());
    for (commit, message) in repo.commits_between(head, &proposal.candidate)? {
        let parents = [vec![tip], repo.merged_by(&commit)?].concat();
        let copy = client.create_commit(&repo.tree_of(&commit)?, &parents, &message)?;
        if !copy.verification.verified {
            let reason = copy.verification.reason.unwrap_or_else(|| "unsigned".to_owned());
            return Err(NotSigned::NoSignature(reason));
        }
        tip = copy.sha;
        copies.push((commit, tip.clone()));
    }
    client.move_own_ref(carrier, &tip)?;
    repo.fetch(&job.remote()?, &[&format!("refs/atlasbot/{carrier}")])?;

    // The fetched objects are checked, and not what the API said of them.
    let added = repo.commits_between(head, &tip)?;
    let mut is_same = repo.is_ancestor(head, &tip)?
        && added.iter().map(|(commit, _)| commit).eq(copies.iter().map(|(_, copy)| copy));
    for (commit, copy) in &copies {
        is_same = is_same
            && repo.tree_of(commit)? == repo.tree_of(copy)?
            && repo.merged_by(commit)? == repo.merged_by(copy)?;
    }
    if is_same { Ok(copies.into_iter().collect()) } else { Err(NotSigned::OtherChange) }
}
