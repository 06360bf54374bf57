//! When a failed delivery is tried again, and when it is given up.

use std::time::Duration;

use super::Settings;

const LONGEST_WAIT: Duration = Duration::from_mins(15);
/// While not even the failure can be reported, GitHub is probably down and the delivery is not to
/// blame. This many further attempts outlast an outage of three hours.
const ATTEMPTS_IN_AN_OUTAGE: u32 = 14;

impl Settings {
    /// The wait after failed attempt number `attempt`, counted from 1.
    pub(super) fn back_off(&self, attempt: u32) -> Duration {
        let factor = 3_u32.saturating_pow(attempt.saturating_sub(1));
        Duration::from_secs(self.retry_seconds.into()).saturating_mul(factor).min(LONGEST_WAIT)
    }

    /// Whether the pull request should be told when this attempt fails.
    pub(super) fn is_last(&self, attempt: u32) -> bool {
        attempt >= self.attempts.get()
    }

    /// Whether to give up even though the pull request could not be told.
    pub(super) fn is_hopeless(&self, attempt: u32) -> bool {
        attempt >= self.attempts.get().saturating_add(ATTEMPTS_IN_AN_OUTAGE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_triple_up_to_a_quarter_of_an_hour() {
        let waits = [1, 2, 3, 4, 7, u32::MAX]
            .map(|attempt| Settings::default().back_off(attempt).as_secs());
        assert_eq!(waits, [2, 6, 18, 54, 900, 900]);
    }

    #[test]
    fn the_defaults_outlast_an_outage_of_three_hours() {
        let settings = Settings::default();
        let attempts = (1..).take_while(|&attempt| !settings.is_hopeless(attempt));
        let patience: Duration = attempts.map(|attempt| settings.back_off(attempt)).sum();
        assert!(patience >= Duration::from_hours(3), "{patience:?}");
    }
}
