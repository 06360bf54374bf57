//! Runs a test command and collects a result for each test.
