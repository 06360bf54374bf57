//! Chooses what of a change the critics read.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{
    Run,
    examine::{History, Since},
};
use crate::domain::{
    critique::reading::{self, Exclusions},
    diff::{Diff, FileDiff},
    receipt::{Receipt, RunKind, SkipReason, Skipped},
    scope::Paths,
};

impl Run {
    /// The files to read: those that someone wrote, and of them only what is new.
    pub(super) fn reading_list<'a>(
        &self,
        receipt: &mut Receipt,
        diff: &'a Diff,
        history: &'a History,
    ) -> Result<Vec<&'a FileDiff>> {
        let attributes = self.repo().read_text(&self.start.policy_commit, ".gitattributes")?;
        let ignored = Paths::new(&self.policy.review.ignore)?;
        let exclusions = Exclusions::new(ignored, &attributes.unwrap_or_default());

        let mut wanted = BTreeMap::new();
        for file in &diff.files {
            let reason = match (exclusions.reason(file), receipt.kind) {
                (None, RunKind::Review) => self.generated(receipt, file)?,
                // Whatever its folder or its header says, our own coder wrote it.
                (
                    Some(SkipReason::Vendored | SkipReason::Generated),
                    RunKind::Atlas | RunKind::Weave,
                ) => None,
                (reason, _) => reason,
            };
            match reason {
                Some(reason) => receipt.skipped.push(Skipped { path: file.path.clone(), reason }),
                None => _ = wanted.insert(file.path.as_str(), file),
            }
        }
        let Some(Since { commit, news: Some(news), .. }) = &history.since else {
            return Ok(wanted.into_values().collect());
        };
        receipt.since = Some(commit.clone());
        let mut files = Vec::new();
        for part in &news.files {
            let Some(&whole) = wanted.get(part.path.as_str()) else { continue };
            // A file that was skipped last time, under another name or a header, is all new.
            let was_skipped = match part.old_path() {
                Some(path) => {
                    let before = self.repo().read_text(commit, path)?.unwrap_or_default();
                    exclusions.by_path(path).is_some()
                        || before.contains('\0')
                        || reading::has_generated_header(&before)
                }
                None => false,
            };
            files.push(if was_skipped { whole } else { part });
        }
        Ok(files)
    }

    /// Judged by the file as it was, so that adding a header does not hide an edit.
    fn generated(&self, receipt: &Receipt, file: &FileDiff) -> Result<Option<SkipReason>> {
        let text = match file.old_path() {
            Some(path) => self.repo().read_text(&receipt.base, path)?,
            None => self.repo().read_text(&receipt.head, &file.path)?,
        };
        Ok(text.filter(|text| reading::has_generated_header(text)).map(|_| SkipReason::Generated))
    }
}
