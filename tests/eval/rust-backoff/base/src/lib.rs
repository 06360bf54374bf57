//! When to reconnect.

use std::time::Duration;

pub fn delay(_attempt: u32) -> Duration {
    Duration::from_millis(100)
}
