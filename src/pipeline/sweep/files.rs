//! Finds the source files that a sweep covers.

use std::collections::BTreeMap;

use anyhow::Result;

use super::context::Swept;
use crate::{
    domain::{
        critique::reading::Exclusions,
        id::Sha,
        receipt::{SkipReason, Skipped},
        scope::Paths,
        sweep::risk::DueFile,
    },
    floor::SHOWCASES,
    languages::{
        files::{Role, is_code, role},
        paths::in_folder_named,
    },
};

/// A larger file would take a whole budget, and is seldom written by hand.
pub const MAX_FILE_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct SourceFiles {
    /// The version and the size of each file that is to be read.
    pub versions: BTreeMap<String, (Sha, usize)>,
    pub skipped: Vec<Skipped>,
}

impl SourceFiles {
    pub fn find(Swept { run, head, .. }: Swept, paths: &Paths) -> Result<Self> {
        let repo = run.repo();
        repo.require_files_of(head)?;
        let mut all = repo.files(head)?;
        all.retain(|path| paths.allows(path) && is_code(path) && role(path) == Role::Source);
        let marks =
            repo.linguist_marks(&run.start.policy_commit, all.iter().map(String::as_str))?;
        let exclusions = Exclusions::new(Paths::new(&run.policy.review.ignore)?, marks);

        let mut files = Self::default();
        for path in all {
            if let Some(reason) = exclusions.by_path(&path) {
                files.skipped.push(Skipped { path, reason });
                continue;
            }
            let Some((blob, bytes)) = repo.blob_at(head, &path)? else { continue };
            let text = repo.read_text(head, &path)?.unwrap_or_default();
            if exclusions.has_generated_header(&path, &text) {
                files.skipped.push(Skipped { path, reason: SkipReason::Generated });
            } else if text.contains('\0') && text.contains(char::REPLACEMENT_CHARACTER) {
                files.skipped.push(Skipped { path, reason: SkipReason::Binary });
            } else if !text.trim().is_empty() {
                files.versions.insert(path, (blob, bytes));
            }
        }
        Ok(files)
    }

    /// The files that differ from the version that was last `read`.
    pub fn due(&self, read: &BTreeMap<String, Sha>) -> Vec<DueFile> {
        let due = self.versions.iter().filter(|(path, (blob, _))| read.get(*path) != Some(blob));
        let due = due.map(|(path, (blob, bytes))| DueFile {
            path: path.clone(),
            blob: blob.clone(),
            bytes: *bytes,
            was_read: read.contains_key(path),
            is_showcase: in_folder_named(path, &SHOWCASES),
            risk: Default::default(),
        });
        due.collect()
    }
}
