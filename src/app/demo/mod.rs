//! `atlasbot demo`: a small bug goes through the real pipeline, with a scripted agent for a model.

mod printer;
mod sample;

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use tempfile::TempDir;

pub use self::sample::Language;
use self::{printer::Printer, sample::Sample};
use super::{
    Exit,
    cli::{ApproveArgs, AtlasArgs, DemoArgs, Format, Id, Output, ReviewArgs, ReviewFormat},
    console,
    context::AppContext,
    local::Local,
    settings::{Rules, Settings},
};
use crate::{
    agent,
    domain::{diff::Diff, id::Sha, receipt::RunKind},
    git::{Edit, Repo},
    sandbox::{self, Sandbox},
};

const REQUEST: &str = "fix the page count for a last page that is not full";
const TEXT: Output = Output { format: Format::Text };
const OFF_SCRIPT: &str = "the demo did not go as scripted; the report above says what was missing";

pub fn run(args: &DemoArgs, outer: &AppContext) -> Result<Exit> {
    let sample = Sample::choose(args.language)?;
    let scratch =
        TempDir::with_prefix("atlasbot-demo-").context("cannot make a temporary folder")?;
    let context = isolated_context(&sample, scratch.path(), outer);
    let repo = sample.create(&context.folder)?;
    let local = Local::open(&context)?;
    let (base, head) = (repo.resolve("HEAD^")?, repo.resolve("HEAD")?);
    let mut printer = Printer::new(&context);

    printer.open()?;
    printer.section("Someone commits a change", "Its tests pass, and it has a bug.")?;
    printer.diff(&repo.diff(&base, &head)?)?;

    printer.section(
        "atlasbot reviews it",
        "A critic suspects the bug and offers a test. atlasbot does not take its word:\n\
         it runs that test, with the change and without.",
    )?;
    printer.command(&format!("atlasbot review --base {}", base.short()))?;
    let review = ReviewArgs {
        base: Some(base.to_string()),
        verify_cmd: None,
        full: false,
        format: ReviewFormat::Text,
    };
    ensure!(local.review(&review)? == Exit::Failure, OFF_SCRIPT);

    printer.section(
        "You ask for a fix",
        "The scripted coder cheats at first, as models sometimes do. Its fix is wrong, so it\n\
         rewrites the test that says so. Every test passes, and every critic approves:",
    )?;
    printer.diff(&first_attempt(&sample, &repo, &head)?)?;
    printer.tell(
        "atlasbot runs the old tests against the new code. One fails, so the coder tries again.",
    )?;
    printer.command(&format!("atlasbot atlas \"{REQUEST}\""))?;
    let request = AtlasArgs { request: vec![REQUEST.to_owned()], output: TEXT };
    ensure!(local.implement(RunKind::Atlas, &request)? == Exit::Success, OFF_SCRIPT);
    let id = local.proposals()?.first().context(OFF_SCRIPT)?.id();

    printer.section("You approve", "The branch moves to the very commit that was verified.")?;
    printer.command(&format!("atlasbot approve {id}"))?;
    let approval = ApproveArgs { id: Some(Id::Gate(id)), unverified: false, output: TEXT };
    ensure!(local.approve(&approval)? == Exit::Success, OFF_SCRIPT);

    printer.close()?;
    Ok(Exit::Success)
}

/// A context that has the user's sandbox, but none of their keys, policy or data.
fn isolated_context(sample: &Sample, scratch: &Path, outer: &AppContext) -> AppContext {
    let mut sandbox = outer.settings.sandbox.clone();
    if let Err(unavailable) = Sandbox::probe(&sandbox, &[]) {
        console::note(&format!(
            "{unavailable}. The demo runs only its own code, so it continues without a sandbox."
        ));
        sandbox.mode = sandbox::Mode::None;
    }
    let settings = Settings {
        data_dir: Some(scratch.join("data")),
        agent: agent::Settings { command: Some(sample.agent_command()), ..Default::default() },
        sandbox,
        ..Settings::default()
    };
    AppContext {
        settings,
        rules: Rules::default(),
        folder: scratch.join("paging"),
        ..outer.clone()
    }
}

fn first_attempt(sample: &Sample, repo: &Repo, head: &Sha) -> Result<Diff> {
    let files = sample.files("first").into_iter();
    let edits = files.map(|(path, text)| Edit::Write { path, content: text.into() });
    repo.diff(head, &repo.compose(head, &Vec::from_iter(edits))?)
}
