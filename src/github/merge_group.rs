//! The commit that a merge queue is about to make the tip of a branch.

use serde::Deserialize;

use super::ids::Number;
use crate::domain::id::Sha;

const BRANCHES: &str = "refs/heads/";

/// One pull request, merged with the target branch and with the entries ahead of it in the queue.
#[derive(Clone, Debug, Deserialize)]
pub struct MergeGroup {
    #[serde(rename = "head_sha")]
    pub head: Sha,
    /// The commit of the entry ahead, or else the target's tip.
    #[serde(rename = "base_sha")]
    pub parent: Sha,
    head_ref: String,
    base_ref: String,
}

impl MergeGroup {
    /// The entry whose temporary `branch` is at `head`, if the branch is a queue's.
    pub(super) fn on_branch(branch: &str, head: &Sha) -> Option<Self> {
        let (target, entry) = branch.strip_prefix("gh-readonly-queue/")?.rsplit_once('/')?;
        let parent = entry.rsplit('-').next()?.parse().ok()?;
        Some(Self {
            head: head.clone(),
            parent,
            head_ref: branch.to_owned(),
            base_ref: target.to_owned(),
        })
    }

    /// The queue's temporary branch, which is deleted once the entry leaves the queue.
    pub fn branch(&self) -> &str {
        self.head_ref.strip_prefix(BRANCHES).unwrap_or(&self.head_ref)
    }

    pub fn target(&self) -> &str {
        self.base_ref.strip_prefix(BRANCHES).unwrap_or(&self.base_ref)
    }

    /// The prefix of the refs of all the entries in this queue.
    pub fn queue_refs(&self) -> String {
        format!("{BRANCHES}gh-readonly-queue/{}/", self.target())
    }

    pub fn number(&self) -> Option<Number> {
        Self::number_in(&self.head_ref)
    }

    /// The payload names no pull request, but an entry's ref ends in `/pr-NUMBER-SHA`.
    pub fn number_in(entry: &str) -> Option<Number> {
        let (number, _) = entry.rsplit('/').next()?.strip_prefix("pr-")?.split_once('-')?;
        number.parse().ok().map(Number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_number_is_read_from_the_right_since_a_target_may_look_like_an_entry() {
        let number = MergeGroup::number_in;
        assert_eq!(number("refs/heads/gh-readonly-queue/pr-1-x/v2/pr-37-0a1b"), Some(Number(37)));
        assert_eq!(number("refs/heads/gh-readonly-queue/pr-1-x/other"), None);
    }
}
