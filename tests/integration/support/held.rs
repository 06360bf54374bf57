//! Lets a sandboxed test wait for the test that drives the binary.

use std::{
    fs,
    path::Path,
    thread::{self, ScopedJoinHandle},
    time::{Duration, Instant},
};

/// Long enough for any machine, and short of the suite's own limit.
const PATIENCE: Duration = Duration::from_secs(180);

/// Waits until `has_happened` or patience runs out, and returns which. Then puts a file named
/// `released` in each checkout under the folder `data`, until `run` has ended.
pub fn release_after<T>(
    mut has_happened: impl FnMut() -> bool,
    data: &Path,
    run: &ScopedJoinHandle<T>,
) -> bool {
    let (deadline, mut happened) = (Instant::now() + PATIENCE, false);
    while !run.is_finished() {
        happened = happened || has_happened();
        if happened || Instant::now() > deadline {
            release(data);
        }
        thread::sleep(Duration::from_millis(100));
    }
    happened
}

fn release(folder: &Path) {
    if folder.ends_with("tree") {
        // The checkout may have been removed meanwhile.
        let _ = fs::write(folder.join("released"), "");
    } else if !folder.ends_with("mirror") {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_dir()));
        folders.for_each(|entry| release(&entry.path()));
    }
}
