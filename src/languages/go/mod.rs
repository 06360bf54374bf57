//! Go, with its modules and `go test`.

mod checkers;
mod commands;
mod declarations;
mod files;
mod idioms;
mod modules;
mod packages;
mod probes;
mod runners;
mod scopes;
mod syntax;
mod test_code;
#[cfg(test)]
mod tests;

pub struct Go;
