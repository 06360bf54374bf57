//! `atlasbot doctor`: tries each thing that a run depends on, and gives the fix for each failure.

mod github;
mod health;
mod repository;
mod workflow;

use anyhow::{Result, bail};

use self::health::Health;
use super::{AppContext, Exit, console};
use crate::{
    agent::{Availability, ModelSettings},
    domain::{receipt::Confinement, text::one_line},
    render::terminal::Tone,
    sandbox::Sandbox,
};

pub(super) fn run(context: &AppContext) -> Result<Exit> {
    let mut private = context.private_files();
    private.extend(context.settings.data_dir().ok());
    let sandbox = Sandbox::probe(&context.settings.sandbox, &private);
    let checks: [(&str, &dyn Fn() -> Result<Health>); 7] = [
        ("settings", &|| Ok(settings(context))),
        ("database", &|| database(context)),
        ("sandbox", &|| Ok(confinement(sandbox.as_ref().map_err(Clone::clone)?))),
        ("model", &|| model(context)),
        ("GitHub App", &|| github::check(context)),
        ("workflow", &|| workflow::check(context)),
        ("tests", &|| repository::check(context, sandbox.as_ref().ok())),
    ];
    let (style, mut exit) = (console::style(), Exit::Success);
    for (name, check) in checks {
        let (tone, mark, text) = match check() {
            Ok(Health::Good(text)) => (Tone::Good, "ok", text),
            Ok(Health::Warning(text)) => (Tone::Warning, "warning", text),
            Ok(Health::Skipped(text)) => (Tone::Faint, "skipped", text),
            Err(error) => {
                exit = Exit::Failure;
                (Tone::Bad, "FAILED", format!("{error:#}"))
            }
        };
        let text = style.paint(Tone::Normal, one_line(&console::scrub(&text)));
        console::print(&format!(
            "{}  {name:<10}  {text}\n",
            style.paint(tone, format!("{mark:<7}"))
        ))?;
    }
    Ok(exit)
}

/// This check cannot fail, since invalid settings end the command before it runs.
fn settings(context: &AppContext) -> Health {
    Health::Good(match &context.settings.file {
        Some(file) => {
            format!("this machine's are read from {} and the environment", file.display())
        }
        None => "this machine's are read from the environment".to_owned(),
    })
}

fn database(context: &AppContext) -> Result<Health> {
    let queue = context.store()?.queue(context.settings.server.lease())?;
    if let Err(error) = context.runtime.block_on(queue.probe()) {
        bail!("it cannot be written: {error}; check its disk and its permissions");
    }
    Ok(match context.runtime.block_on(queue.depth())?.failed {
        0 => Health::Good("it is up to date and can be written".to_owned()),
        failed => {
            Health::Warning(format!("failed deliveries: {failed}; `atlasbot queue` lists them"))
        }
    })
}

fn confinement(sandbox: &Sandbox) -> Health {
    match sandbox.confinement() {
        Confinement::None => Health::Warning(
            "repositories' code runs unconfined and can read every secret here; unset sandbox.mode"
                .to_owned(),
        ),
        confinement => {
            Health::Good(format!("{confinement} works, and will confine the repository's code"))
        }
    }
}

fn model(context: &AppContext) -> Result<Health> {
    Ok(match context.agents()? {
        Availability::Ready(agents) if agents.needs_sandbox() => {
            Health::Skipped("an outside agent is set; try it with `atlasbot review`".to_owned())
        }
        Availability::Ready(agents) => match agents.calls_tools() {
            Ok(true) => Health::Good(format!("{} answers and calls tools", agents.name())),
            Ok(false) => Health::Warning(format!(
                "{} answers, but made no tool call, so it cannot read or edit files; choose a model that calls tools",
                agents.name()
            )),
            Err(fault) => bail!("{fault}; check the model's key, name and base_url"),
        },
        Availability::NoKey(reason) => bail!(reason),
        Availability::Off => Health::Warning(format!(
            "none is set, so only tests and static checks run; set {}",
            ModelSettings::key_variables()
        )),
    })
}
