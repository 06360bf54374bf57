//! atlasbot reviews pull requests with evidence and pushes only what a maintainer approves.
//!
//! `references/contributing/architecture.md` says what each module may know.

mod agent;
mod app;
mod bot;
mod domain;
mod floor;
mod gate;
mod git;
mod github;
mod http_client;
mod languages;
mod pipeline;
mod project;
mod render;
mod sandbox;
mod skills;
mod store;

fn main() -> std::process::ExitCode {
    app::run()
}
