//! Rust, with Cargo.

mod cfg;
mod checkers;
mod commands;
mod console;
mod declarations;
mod files;
mod idioms;
mod libtest;
mod modules;
mod outline;
mod packages;
mod parent_modules;
mod probes;
mod runners;
mod scopes;
mod sources;
mod syntax;
mod test_code;
mod test_modules;
#[cfg(test)]
mod tests;
mod values;

pub struct Rust;
