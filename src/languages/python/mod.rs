//! Python, with pip, uv, pytest and unittest.

mod checkers;
mod commands;
mod declarations;
mod defaults;
mod files;
mod hatch;
mod idioms;
mod installs;
mod interpreter;
mod manifests;
mod modules;
mod nox;
mod outline;
mod packages;
mod probes;
mod runners;
mod scopes;
mod syntax;
mod test_code;
#[cfg(test)]
mod tests;
mod tox;

pub struct Python;
