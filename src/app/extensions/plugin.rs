//! `atlasbot plugin`.

use anyhow::{Result, anyhow, ensure};

use super::{Extensions, PluginCommand, exit_for, note_problems, table};
use crate::{
    app::{Exit, console},
    domain::text::counted,
    skills::{Plugin, Plugins},
};

impl Extensions<'_> {
    pub fn plugin(&self, command: PluginCommand) -> Result<Exit> {
        match command {
            PluginCommand::Install { source } => self.install(&source)?,
            PluginCommand::Update { name } => return self.update(name.as_deref()),
            PluginCommand::Validate { source } => {
                let plugin = self.catalog.validate_plugin(&source)?;
                table(parts(&plugin))?;
                return Ok(exit_for(&plugin.problems));
            }
            PluginCommand::List(output) => {
                let plugins = self.known_plugins();
                note_problems(plugins.all_problems());
                if output.wants_json() {
                    console::print_json(&plugins.all().collect::<Vec<_>>())?;
                } else {
                    list(&plugins)?;
                }
            }
            PluginCommand::Details { name, output } => {
                let plugins = self.known_plugins();
                let plugin = find(&plugins, &name)?;
                note_problems(&plugin.problems);
                if output.wants_json() { console::print_json(plugin)? } else { details(plugin)? }
            }
            PluginCommand::Enable { name } => self.set_enabled(&name, true)?,
            PluginCommand::Disable { name } => self.set_enabled(&name, false)?,
            PluginCommand::Trust { name } => self.set_trusted(&name, true)?,
            PluginCommand::Untrust { name } => self.set_trusted(&name, false)?,
            PluginCommand::Uninstall { name } => {
                self.catalog.uninstall_plugin(&name)?;
                console::say(&format!("Uninstalled {name}."))?;
            }
        }
        Ok(Exit::Success)
    }

    fn install(&self, source: &str) -> Result<()> {
        let plugin = self.catalog.install_plugin(source)?;
        note_problems(&plugin.problems);
        details(&plugin)?;
        if plugin.has_code() && !plugin.trusted {
            console::note(&format!(
                "its hooks and servers are off; read them, then run `atlasbot plugin trust {}`",
                plugin.name
            ));
        }
        Ok(())
    }

    /// Updates one plugin or all of them. A source that cannot be reached does not stop the others.
    fn update(&self, only: Option<&str>) -> Result<Exit> {
        let mut sources = self.catalog.plugin_sources()?;
        sources.retain(|(name, _)| only.is_none_or(|only| only == name));
        ensure!(
            !sources.is_empty(),
            "there is no such installed plugin to update; see `atlasbot plugin list`"
        );
        let mut exit = Exit::Success;
        for (name, source) in sources {
            if let Err(error) = self.install(&source) {
                console::complain(&error.context(format!("{name} is left as it was")));
                exit = Exit::Failure;
            }
        }
        Ok(exit)
    }

    fn set_enabled(&self, name: &str, enabled: bool) -> Result<()> {
        self.catalog.set_enabled(name, enabled)?;
        console::say(&format!("{} {name}.", if enabled { "Enabled" } else { "Disabled" }))
    }

    fn set_trusted(&self, name: &str, trusted: bool) -> Result<()> {
        self.catalog.set_trusted(&find(&self.known_plugins(), name)?.hash, trusted)?;
        details(find(&self.known_plugins(), name)?)
    }
}

fn find<'a>(plugins: &'a Plugins, name: &str) -> Result<&'a Plugin> {
    plugins.get(name).ok_or_else(|| {
        let folder = format!("/{name}");
        match plugins.problems.iter().find(|problem| problem.path.ends_with(&folder)) {
            Some(problem) => anyhow!("{problem}"),
            None => anyhow!("there is no plugin `{name}`; see `atlasbot plugin list`"),
        }
    })
}

fn list(plugins: &Plugins) -> Result<()> {
    if plugins.all().next().is_none() {
        return console::say("No plugin is installed.");
    }
    let row = |plugin: &Plugin| {
        let kinds = [
            (plugin.skills.len(), "skill"),
            (plugin.commands.len(), "command"),
            (plugin.critics.len(), "critic"),
            (plugin.hooks.len(), "hook"),
            (plugin.servers.len(), "server"),
            (plugin.language_servers.len(), "language server"),
        ];
        let kinds = kinds
            .into_iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, noun)| counted(number, noun));
        format!("{}; {}; {}", state(plugin), kinds.collect::<Vec<_>>().join(", "), plugin.origin)
    };
    table(plugins.all().map(|plugin| (plugin.name.as_str(), row(plugin))))
}

pub(super) fn details(plugin: &Plugin) -> Result<()> {
    let mut rows = parts(plugin);
    rows.splice(1..1, [("state", state(plugin).to_owned()), ("from", plugin.origin.to_string())]);
    table(rows)
}

fn state(plugin: &Plugin) -> &'static str {
    match plugin {
        Plugin { enabled: false, .. } => "disabled",
        Plugin { trusted: true, .. } => "enabled, trusted",
        _ if plugin.has_code() => "enabled, untrusted",
        _ => "enabled",
    }
}

fn parts(plugin: &Plugin) -> Vec<(&'static str, String)> {
    let mut rows = vec![("plugin", plugin.name.clone())];
    rows.extend(plugin.version.clone().map(|version| ("version", version)));
    rows.extend(plugin.description.clone().map(|description| ("for", description)));
    rows.push(("hash", plugin.hash.clone()));
    rows.extend(plugin.skills.iter().map(|skill| ("skill", skill.name().to_owned())));
    rows.extend(plugin.commands.iter().map(|command| ("command", format!("/{}", command.name))));
    rows.extend(plugin.critics.iter().map(|critic| ("critic", critic.name.clone())));
    rows.extend(plugin.hooks.iter().map(|hook| {
        let matcher =
            hook.matcher.as_ref().map(|matcher| format!(" {matcher}")).unwrap_or_default();
        ("hook", format!("{:?}{matcher}: {}", hook.event, hook.command))
    }));
    let servers = plugin.servers.iter();
    rows.extend(
        servers.map(|it| ("server", format!("{}: {} {}", it.name, it.command, it.args.join(" ")))),
    );
    rows.extend(plugin.language_servers.iter().map(|server| {
        let (program, files) = (&server.program, Vec::from_iter(server.extensions.keys().cloned()));
        let (name, command, args) = (&program.name, &program.command, program.args.join(" "));
        ("language server", format!("{name}, for {}: {command} {args}", files.join(" ")))
    }));
    rows.extend(plugin.unused.iter().map(|part| ("unused", part.clone())));
    rows
}
