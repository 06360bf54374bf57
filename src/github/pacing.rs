//! When the next call may go: bursts of writes are spaced, and a rate limit holds everyone who shares it.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

/// This many writes in a row go at once.
const BURST: u32 = 10;

/// A poisoned lock here guards only a cache or a clock, which a panic cannot leave half written.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Spaces writes once a burst grows long, and forgets the burst after a pause.
#[derive(Default)]
pub(super) struct Pace {
    /// When the writes so far would have ended, had each taken the full spacing.
    busy_until: Mutex<Option<Instant>>,
}

impl Pace {
    /// Books a write and says how long to hold it.
    pub fn book(&self, now: Instant, spacing: Duration) -> Duration {
        let mut busy_until = lock(&self.busy_until);
        let start = busy_until.map_or(now, |until| until.max(now));
        *busy_until = Some(start + spacing);
        (start - now).saturating_sub(spacing * (BURST - 1))
    }
}

/// The end of a rate limit. GitHub counts for each installation, so its clients share one.
#[derive(Default)]
pub(super) struct RateLimitPause {
    until: Mutex<Option<Instant>>,
}

impl RateLimitPause {
    pub fn extend(&self, end: Instant) {
        let mut until = lock(&self.until);
        *until = (*until).max(Some(end));
    }

    pub fn remaining(&self, now: Instant) -> Duration {
        lock(&self.until).map_or(Duration::ZERO, |until| until.saturating_duration_since(now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn only_the_writes_past_the_tenth_of_a_burst_wait() {
        let (pace, now) = (Pace::default(), Instant::now());
        let waits: Vec<u64> = (0..12).map(|_| pace.book(now, SECOND).as_secs()).collect();
        assert_eq!(waits, [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2]);
        assert_eq!(pace.book(now + 60 * SECOND, SECOND), Duration::ZERO);
    }

    #[test]
    fn a_short_limit_does_not_lift_a_long_one() {
        let (rate_limit, now) = (RateLimitPause::default(), Instant::now());
        rate_limit.extend(now + 9 * SECOND);
        rate_limit.extend(now + SECOND);
        assert_eq!(rate_limit.remaining(now), 9 * SECOND);
        assert_eq!(rate_limit.remaining(now + 10 * SECOND), Duration::ZERO);
    }
}
