//! Runs a command confined, with limits.
