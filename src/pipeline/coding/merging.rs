//! A merge in the making: where its work starts, and how that work becomes a merge commit.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, ensure};

use crate::{
    domain::{
        finding::Gap,
        id::Sha,
        repair::conflicts::{MergeTarget, NoMerge},
    },
    git::{Conflict, Merge},
    pipeline::{commit_message::trailers, inputs::RunInputs, order::AtlasOrder, run::Run},
};

pub struct Merging<'a> {
    run: &'a Run,
    head: &'a Sha,
    pub target: &'a MergeTarget,
    pub automatic: Merge,
    /// The files in conflict that no tool resolves.
    pub for_the_coder: BTreeSet<String>,
}

impl<'a> Merging<'a> {
    /// Has git merge `target` into `head`.
    pub fn begin(
        run: &'a Run,
        head: &'a Sha,
        target: &'a MergeTarget,
    ) -> Result<Result<Self, NoMerge>> {
        let (repo, MergeTarget { branch, tip }) = (run.repo(), target);
        ensure!(repo.has(tip), "`{branch}` was at {}, which is gone; ask again", tip.short());
        if repo.is_ancestor(tip, head)? {
            return Ok(Err(NoMerge::UpToDate(branch.clone())));
        }
        let automatic = match repo.merge([head, tip])? {
            Ok(automatic) => automatic,
            Err(obstacles) => return Ok(Err(NoMerge::ByHand(branch.clone(), obstacles))),
        };
        let for_the_coder = &automatic.conflicts - &run.floor.lock_files(&automatic)?;
        Ok(Ok(Self { run, head, target, automatic, for_the_coder }))
    }

    /// The merge that `order` is for, if any. The order must be one that was accepted.
    pub fn of(run: &'a Run, order: &'a AtlasOrder) -> Result<Option<Self>> {
        let Some(target) = &order.request.merge else { return Ok(None) };
        Self::begin(run, &order.base, target)?.map(Some).map_err(|why| anyhow!("{why}"))
    }

    /// The files of the earlier merge `candidate` of `head`, with what both branches gained since.
    pub fn carry_over(&self, [head, candidate]: [&Sha; 2]) -> Result<Result<Sha, Conflict>> {
        let (repo, mut files) = (self.run.repo(), candidate.clone());
        let parents = [head.clone()].into_iter().chain(repo.merged_by(candidate)?);
        for (then, now) in parents.zip([self.head, &self.target.tip]) {
            match repo.transplant([&then, now], &files)? {
                Ok(moved) => files = moved,
                conflict => return Ok(conflict),
            }
        }
        Ok(Ok(files))
    }

    /// Whether `edited` is git's own merge, and that is not enough.
    pub fn is_untouched(&self, edited: &Sha) -> Result<bool> {
        let tree_of = |commit| self.run.repo().tree_of(commit);
        Ok(!self.for_the_coder.is_empty() && tree_of(edited)? == tree_of(&self.automatic.commit)?)
    }

    /// Makes the merge commit from `edited`, with its lock files regenerated. The gap names one that
    /// could not be.
    pub fn commit(&self, edited: &Sha, inputs: RunInputs) -> Result<(Sha, Option<Gap>)> {
        let RunInputs { request, asker, .. } = inputs;
        let (run, parents) = (self.run, [self.head, &self.target.tip]);
        let regenerated = run.floor.regenerate_locks(edited, &self.automatic, parents, request);
        run.check_cancelled()?;
        let (files, gap) = regenerated?;
        let message = format!("Merge branch '{}'\n\n{}", self.target.branch, trailers(run, asker));
        Ok((run.repo().commit_merge(&files, parents, &message)?, gap))
    }
}
