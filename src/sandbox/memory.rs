//! How much memory the machine could still give to jobs.

use std::fs;

/// In bytes. Nothing, where the system does not say.
pub fn available_memory() -> Option<u64> {
    let table = fs::read_to_string("/proc/meminfo").ok()?;
    let entry = table.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
    let kibibytes: u64 = entry.trim().strip_suffix(" kB")?.parse().ok()?;
    Some(kibibytes << 10)
}
