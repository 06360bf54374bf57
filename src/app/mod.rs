//! The three ways in: the command line, the Action and the server.

mod action;
mod audit;
mod cli;
mod console;
mod context;
mod demo;
mod doctor;
mod eval;
mod exit;
mod extensions;
#[cfg(test)]
mod generated;
mod init;
mod local;
mod logging;
mod mcp;
mod server;
mod settings;
mod signals;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use tracing::Level;

use self::{
    cli::{Cli, Command},
    context::AppContext,
    exit::Exit,
    extensions::Extensions,
    local::Local,
    settings::{Rules, Settings, Variables},
    signals::Signals,
};
use crate::domain::receipt::RunKind;

/// The exit code when a command could not run as it was given.
const MISUSE: u8 = 2;

pub fn run() -> ExitCode {
    let cli = Cli::parse();
    let is_action = matches!(cli.command, Command::Action);
    ExitCode::from(supervise(cli).unwrap_or_else(|error| {
        console::complain(&error);
        if is_action {
            action::annotate_error(&error);
            return Exit::Failure as u8;
        }
        MISUSE
    }))
}

/// Runs the command with a runtime beside it, and stops it tidily on a signal.
fn supervise(cli: Cli) -> Result<u8> {
    let runtime = tokio::runtime::Runtime::new()?;
    let signals = Signals::listen(runtime.handle())?;
    let (settings, rules) = settings_for(&cli)?;
    console::conceal(&settings.secrets);
    logging::start(&settings, log_level(&cli.command))?;
    let context = AppContext {
        settings,
        rules,
        runtime: runtime.handle().clone(),
        cancel: signals.cancel.clone(),
        folder: cli.repo.unwrap_or_else(|| ".".into()),
    };
    let interrupted = match cli.command {
        Command::Atlas(_)
        | Command::Weave(_)
        | Command::Learn(_)
        | Command::Revise(_)
        | Command::Resume(_) => "interrupted; run `atlasbot resume` to continue",
        Command::Sweep(_) => "interrupted; the next sweep goes on after the last finished wave",
        _ => "interrupted",
    };
    let result = dispatch(cli.command, &context);
    runtime.shutdown_background();
    match (result, signals.exit_code()) {
        (Err(_), Some(code)) => {
            console::note(interrupted);
            Ok(code)
        }
        (result, _) => result.map(|exit| exit as u8),
    }
}

fn settings_for(cli: &Cli) -> Result<(Settings, Rules)> {
    let variables = Variables::of_process();
    let config = cli.config.as_deref();
    Ok(match cli.command {
        Command::Action => action::settings(config, variables)?,
        Command::Completions { .. } => Default::default(),
        _ => settings::load(config, &variables)?,
    })
}

/// The default log level. It is higher for a service, which has no progress display.
fn log_level(command: &Command) -> Level {
    match command {
        Command::Action | Command::Serve(_) | Command::Worker(_) => Level::INFO,
        _ => Level::WARN,
    }
}

fn dispatch(command: Command, context: &AppContext) -> Result<Exit> {
    let local = || Local::open(context);
    match command {
        Command::Demo(args) => demo::run(&args, context),
        Command::Review(args) => local()?.review(&args),
        Command::Replay(args) => local()?.replay_history(&args),
        Command::Atlas(args) => local()?.implement(RunKind::Atlas, &args),
        Command::Weave(args) => local()?.implement(RunKind::Weave, &args),
        Command::Sweep(args) => local()?.sweep(&args),
        Command::Fix(args) => local()?.fix(&args),
        Command::Setup(output) => local()?.set_up(output.format),
        Command::Learn(args) => local()?.learn(&args),
        Command::Resume(args) => local()?.resume(&args),
        Command::Approve(args) => local()?.approve(&args),
        Command::Revise(args) => local()?.revise(&args),
        Command::Reject(args) => local()?.reject(&args),
        Command::Status(args) => local()?.status(&args),
        Command::Memory(args) => local()?.memory(&args),
        Command::Advise(output) => local()?.advise(output.format),
        Command::Apply(args) => local()?.apply(&args),
        Command::Mcp => mcp::run(context),
        Command::Audit(args) => audit::run(&args, context),
        Command::Eval(args) => eval::run(&args, context),
        Command::Skills { command } => Extensions::open(context)?.skills(command),
        Command::Plugin { command } => Extensions::open(context)?.plugin(command),
        Command::Inspect(args) => Extensions::open(context)?.inspect(&args),
        Command::Action => action::run(context),
        Command::Serve(args) => server::serve(&args, context),
        Command::Worker(args) => server::worker(&args, context),
        Command::Queue(args) => server::queue(&args, context),
        Command::Init(args) => init::run(&args, context),
        Command::Doctor => doctor::run(context),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "atlasbot", &mut script);
            console::print(&String::from_utf8(script)?).map(|()| Exit::Success)
        }
    }
}
