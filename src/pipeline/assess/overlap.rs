//! Has the critics read a change while its tests run, so that a review takes only as long as the
//! slower of the two.

use std::{panic::resume_unwind, sync::OnceLock, thread};

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::{
    checks::{self, Checked},
    critics::{self, Briefing, Critique},
    history::split_dismissed,
};
use crate::{agent::Checks, domain::role::Critic, floor::Lensed, pipeline::dispatch::Dispatcher};

/// Runs the remaining checks and the critics, one after the other if there is no suite to wait for.
pub fn check_and_critique(
    dispatcher: Dispatcher,
    panel: &[Critic],
    briefing: &Briefing,
    lensed: Lensed,
    has_suite: bool,
) -> Result<(Checked, Critique)> {
    let (run, Briefing { change, history, .. }) = (dispatcher.run, briefing);
    let (findings, _) = split_dismissed(lensed.findings.clone(), history.dismissed);
    let (early, stop) = (Checks { findings, ..Checks::default() }, run.start.cancel.child_token());
    let critique = || critics::critique(dispatcher, panel, briefing, &early, &stop);
    let check = || -> Result<Checked> {
        let _release = Release { checks: briefing.checks, stop: &stop };
        let checked = checks::all(run, change, *history, lensed)?;
        briefing.checks.get_or_init(|| checked.for_critics(change, &run.policy));
        Ok(checked)
    };
    if !has_suite {
        return Ok((check()?, critique()?));
    }
    let span = tracing::Span::current();
    thread::scope(|scope| {
        let critics = scope.spawn(|| span.in_scope(critique));
        let checked = check();
        if checked.is_ok() && !critics.is_finished() {
            run.report_step("the critics are still reading");
        }
        let critique = critics.join().unwrap_or_else(|panic| resume_unwind(panic));
        Ok((checked?, critique?))
    })
}

/// Stops the critics if the checks end without a result, so that none is paid for or waits in vain.
struct Release<'a> {
    checks: &'a OnceLock<Checks>,
    stop: &'a CancellationToken,
}

impl Drop for Release<'_> {
    fn drop(&mut self) {
        self.checks.get_or_init(|| {
            self.stop.cancel();
            Checks::default()
        });
    }
}
