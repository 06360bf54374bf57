//! Describes the two trees that mix base and head: old tests on new source, and the reverse.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{
    inline::{self, Versions},
    runners::with_runner_config_of,
    sides::{Side, Sides, manifest_at_base},
};
use crate::{
    domain::{
        change::{Change, Subject},
        diff::{Content, FileStatus},
        evidence::Touched,
    },
    git::{Edit, Repo},
};

pub(super) struct Blend {
    pub touched: Touched,
    /// Edits to the head that put the base's tests back.
    pub old_tests: Vec<Edit>,
    /// Edits to the base that bring the head's tests in.
    pub old_source: Vec<Edit>,
}

impl Blend {
    pub fn of(repo: &Repo, change: &Change, sides: &Sides) -> Result<Self> {
        let mut blend =
            Self { touched: sides.touched(), old_tests: Vec::new(), old_source: Vec::new() };
        let added = change.diff.files.iter().filter(|file| file.status == FileStatus::Added);
        let added: BTreeSet<_> = added.map(|file| file.path.as_str()).collect();
        blend.swap_whole_files(change, sides, &added);
        for path in sides.on(Side::Manifest) {
            blend.swap_sections(repo, change, path)?;
        }
        blend.swap_inline_tests(repo, change, sides)?;

        // A new test file can patch what the old ones see, but only our coder is suspected of it.
        let Touched { restored, runner_config, .. } = &mut blend.touched;
        let only_adds = restored.iter().all(|path| added.contains(path.as_str()));
        if change.subject == Subject::PullRequest && only_adds && runner_config.is_empty() {
            restored.clear();
        }
        Ok(blend)
    }

    fn swap_whole_files(&mut self, change: &Change, sides: &Sides, added: &BTreeSet<&str>) {
        let is_rewriting = sides.0.keys().any(|path| change.request.rewrite_tests.contains(path));
        for (&path, &side) in &sides.0 {
            if !matches!(side, Side::Tests | Side::Support | Side::RunnerConfig) {
                continue;
            }
            let take = |from| Edit::Take { path: path.to_owned(), from: Clone::clone(from) };
            self.old_source.push(take(change.head));
            // Rewritten tests stay as they are, and may not build without their new helpers.
            if !(is_rewriting && side == Side::Support && added.contains(path)) {
                self.restore(change, path, take(change.base));
            }
        }
    }

    fn swap_sections(&mut self, repo: &Repo, change: &Change, path: &str) -> Result<()> {
        let base = manifest_at_base(repo, change, path)?;
        let head = repo.read_text(change.head, path)?.unwrap_or_default();
        // A new package keeps its own configuration: the old tests know nothing of it.
        let is_new_package = path.contains('/') && repo.read(change.base, path)?.is_none();
        if is_new_package {
            return Ok(());
        }
        if let Some(text) = with_runner_config_of(path, &base, &head) {
            self.restore(change, path, write(path, text));
        }
        self.old_source.extend(with_runner_config_of(path, &head, &base).map(|t| write(path, t)));
        Ok(())
    }

    fn swap_inline_tests(&mut self, repo: &Repo, change: &Change, sides: &Sides) -> Result<()> {
        let mut files = Vec::new();
        let mut versions = Vec::new();
        for file in &change.diff.files {
            let is_source = sides.0.get(file.path.as_str()) == Some(&Side::Source);
            let is_text = matches!(file.content, Content::Text | Content::Oversized);
            if !is_source || !is_text || !inline::may_hold_tests(&file.path) {
                continue;
            }
            let read = |commit, path: Option<&str>| -> Result<String> {
                let text = path.map(|path| repo.read_text(commit, path)).transpose()?;
                Ok(text.flatten().unwrap_or_default())
            };
            let (base, head) =
                (read(change.base, file.old_path())?, read(change.head, file.new_path())?);
            if inline::has_signs_of_tests(&base) || inline::has_signs_of_tests(&head) {
                versions.push(Versions { path: &file.path, base, head });
                files.push(file);
            }
        }
        for (file, swapped) in files.into_iter().zip(inline::swap(&versions)) {
            if swapped.old_tests.is_some() || swapped.old_source.is_some() {
                self.touched.tests.insert(file.path.clone());
            }
            if let Some((path, text)) = file.new_path().zip(swapped.old_tests) {
                self.restore(change, path, write(path, text));
            }
            if swapped.is_test_module {
                let (path, from) = (file.path.clone(), change.head.clone());
                self.old_source.push(Edit::Take { path, from });
            } else if let Some((path, text)) = file.old_path().zip(swapped.old_source) {
                self.old_source.push(write(path, text));
            }
        }
        Ok(())
    }

    fn restore(&mut self, change: &Change, path: &str, edit: Edit) {
        if !change.request.rewrite_tests.contains(path) {
            self.touched.restored.insert(path.to_owned());
            self.old_tests.push(edit);
        }
    }
}

fn write(path: &str, text: String) -> Edit {
    Edit::Write { path: path.to_owned(), content: text.into_bytes() }
}
