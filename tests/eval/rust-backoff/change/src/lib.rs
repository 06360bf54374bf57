//! When to reconnect.

use std::time::Duration;

const FIRST: Duration = Duration::from_millis(100);
const LONGEST: Duration = Duration::from_secs(30);

pub fn delay(attempt: u32) -> Duration {
    let factor = 2u32.saturating_pow(attempt);
    FIRST.saturating_mul(factor).min(LONGEST)
}
