//! What the steps of a sweep share.

use anyhow::Result;

use crate::{
    domain::{
        change::{Change, Subject},
        diff::{Content, Diff, FileDiff, FileStatus, Hunk, Line},
        id::Sha,
        request::Request,
    },
    pipeline::run::Run,
};

/// The most bytes of callers and definitions that one packet holds.
const RELATED_BYTES: usize = 8_000;

/// The commit that is swept, in the form that the stages of a review take.
#[derive(Clone, Copy)]
pub struct Swept<'a> {
    pub run: &'a Run,
    pub head: &'a Sha,
    pub request: &'a Request,
}

impl<'a> Swept<'a> {
    /// A change from the commit to itself, so that whatever runs on both sides runs twice. It is not
    /// a pull request, whose tests `verify.on_review` could turn off.
    pub fn change(self, diff: &'a Diff) -> Change<'a> {
        let Self { head, request, .. } = self;
        Change { subject: Subject::Candidate, base: head, head, diff, request, targets: &[] }
    }

    /// A diff that adds each of the files whole. Those that do not exist are left out.
    pub fn whole<'p>(self, paths: impl IntoIterator<Item = &'p str>) -> Result<Diff> {
        let mut files = Vec::new();
        for path in paths {
            files
                .extend(self.run.repo().read_text(self.head, path)?.map(|text| added(path, &text)));
        }
        Ok(Diff { files })
    }

    /// The callers of the files in `diff`, and the definitions that they use.
    pub fn related(self, diff: &Diff) -> Result<String> {
        let excerpts = self.run.floor.related(self.head, diff, RELATED_BYTES)?;
        Ok(excerpts.iter().map(ToString::to_string).collect())
    }
}

fn added(path: &str, text: &str) -> FileDiff {
    let line =
        |(number, text): (u32, &str)| Line { old: None, new: Some(number), text: text.into() };
    let lines = (1..).zip(text.lines()).map(line).collect();
    let hunks = vec![Hunk { old_start: 0, new_start: 1, lines }];
    FileDiff { path: path.to_owned(), status: FileStatus::Added, content: Content::Text, hunks }
}
