//! Keeps a lease alive while its job runs, and stops the job when it should no longer run.

use std::{convert::Infallible, sync::OnceLock, time::Duration};

use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::store::queue::{Lease, Queue, Standing};

/// How often a running job looks for a reason to stop.
pub const GLANCE: Duration = Duration::from_millis(500);
const RENEWALS_PER_LEASE: u32 = 5;

/// Why a job was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Superseded,
    Cancelled,
    /// The process is ending or has lost the lease. Another attempt will carry on.
    Interrupted,
}

#[derive(Default)]
pub struct Tenure {
    pub cancel: CancellationToken,
    /// Fires before `cancel` if another attempt will carry on.
    pub interrupted: CancellationToken,
    stop: OnceLock<Stop>,
}

impl Tenure {
    pub fn stopped(&self) -> Option<Stop> {
        self.stop.get().copied()
    }

    /// Runs until dropped: a job that has been told to stop holds its lease until it has.
    pub async fn keep(
        &self,
        queue: &Queue,
        lease: &Lease,
        abandon: &CancellationToken,
    ) -> Infallible {
        let length = queue.lease_length();
        let interval = length / RENEWALS_PER_LEASE;
        let mut renewed = Instant::now();
        loop {
            sleep(GLANCE).await;
            let now = Instant::now();
            if now - renewed >= interval
                && matches!(timeout(interval, queue.renew(lease)).await, Ok(Ok(())))
            {
                renewed = now;
            }
            // Out of touch with the database, stop before another worker can take over.
            if abandon.is_cancelled() || renewed.elapsed() > length - interval {
                self.stop(Stop::Interrupted);
                continue;
            }
            match timeout(interval, queue.standing(lease)).await {
                Ok(Ok(Standing::Cancelled)) => self.stop(Stop::Cancelled),
                Ok(Ok(Standing::Lost)) => self.stop(Stop::Interrupted),
                Ok(Ok(Standing::Held) | Err(_)) | Err(_) => {}
            }
        }
    }

    pub fn stop(&self, why: Stop) {
        if why == Stop::Interrupted {
            self.interrupted.cancel();
        }
        if self.stop.set(why).is_ok() {
            tracing::info!(?why, "stopping");
            self.cancel.cancel();
        }
    }
}
