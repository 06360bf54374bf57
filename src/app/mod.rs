//! The three ways in: the command line, the Action and the server.

mod action;
mod server;

pub fn run() -> std::process::ExitCode {
    std::process::ExitCode::FAILURE
}
