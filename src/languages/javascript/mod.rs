//! JavaScript and TypeScript, with their package managers and test runners.

mod assertions;
mod bun;
mod checkers;
mod commands;
mod declarations;
mod defaults;
mod files;
mod idioms;
mod manager;
mod modules;
mod packages;
mod planting;
mod probes;
mod runner_config;
mod runners;
mod scopes;
mod scripts;
mod syntax;
mod test_code;
#[cfg(test)]
mod tests;

pub struct JavaScript;
