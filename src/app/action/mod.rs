//! One event, taken from a GitHub Actions runner.
