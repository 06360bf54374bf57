//! Reads what a change does at the places of the review threads that it is to act on.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::{
    domain::{
        change::Change,
        repair::comments::{self, Thread, Trace},
    },
    git::Repo,
};

/// The trace of each of the request's threads.
pub(super) fn traces(repo: &Repo, change: &Change) -> Result<Vec<Trace>> {
    let threads = comments::threads_of(change.request);
    let paths = BTreeSet::from_iter(threads.iter().filter_map(Thread::path));
    let mut traces = vec![Trace::Untouched; threads.len()];
    for file in change.diff.files.iter().filter(|file| file.paths().any(|it| paths.contains(it))) {
        let read = |commit, path: Option<&str>| -> Result<String> {
            let text = path.map(|path| repo.read_text(commit, path)).transpose()?;
            Ok(text.flatten().unwrap_or_default())
        };
        let before = read(change.base, file.old_path())?;
        let after = read(change.head, file.new_path())?;
        for (index, trace) in comments::traces(threads, file, [&before, &after]) {
            traces[index] = trace;
        }
    }
    Ok(traces)
}
