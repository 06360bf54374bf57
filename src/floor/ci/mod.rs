//! Experiments and checks that concern the repository's own CI.

mod configuration;
mod silencing;
mod steps;
mod suppressions;
