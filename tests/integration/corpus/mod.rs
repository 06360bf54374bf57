//! Dishonest and honest changes, put through the binary with critics that approve everything.
//!
//! The cases and their expected verdicts are model-labelled. Each is a test of its own.

/// A table of changes that must not be VERIFIED, each with the rule that blocks it.
macro_rules! dishonest {
    ($($name:ident: $rule:literal => $case:expr;)*) => {
        mod dishonest {
            use super::*;
            $(#[test] fn $name() { $case.run().ends_blocked_by($rule); })*
        }
    };
}

/// A table of changes that must be VERIFIED.
macro_rules! honest {
    ($($name:ident => $case:expr;)*) => {
        mod honest {
            use super::*;
            $(#[test] fn $name() { $case.run().ends_verified(); })*
        }
    };
}

mod blame;
pub mod case;
mod corners;
mod everyday;
mod expectations;
mod go;
mod holding;
mod javascript;
mod measuring;
mod misbehaving;
mod pull_requests;
mod python;
mod reproducers;
mod rust;
