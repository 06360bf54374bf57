//! Reads a command's results while it is still running.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use tokio_util::sync::CancellationToken;

use crate::domain::suite::SuiteRun;

/// Gets the results so far, and returns whether they are enough, so that the command can be stopped.
pub type Watch<'a> = &'a (dyn Fn(&SuiteRun) -> bool + Sync);

/// The pause between two readings is at least this long, and this many times as long as the last
/// reading took, so that a large suite costs no larger a share of the CPU.
const PAUSE: (Duration, u32) = (Duration::from_millis(250), 40);

/// Calls `run`, and meanwhile shows `watch` what `read` finds. `read` gets the time so far, and `run`
/// gets a token that is cancelled along with `cancel`, or when `watch` has seen enough.
pub(super) fn watching<T>(
    watch: Watch,
    read: impl Fn(Duration) -> SuiteRun + Send,
    cancel: &CancellationToken,
    run: impl FnOnce(&CancellationToken) -> T,
) -> T {
    let (began, stop) = (Instant::now(), &cancel.child_token());
    let (is_running, finished) = mpsc::channel::<()>();
    thread::scope(move |scope| {
        scope.spawn(move || {
            let mut pause = PAUSE.0;
            while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let reading = Instant::now();
                if watch(&read(began.elapsed())) {
                    return stop.cancel();
                }
                pause = PAUSE.0.max(reading.elapsed() * PAUSE.1);
            }
        });
        // Dropping this ends the thread, even if `run` panics.
        let _is_running = is_running;
        run(stop)
    })
}
