//! Reads a plugin's parts from its files, in the layout that Claude Code and Kimi share.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{Command, LanguageServerConfig, Plugin, PluginCritic, ServerConfig};
use crate::{
    domain::scope::normalise,
    skills::{
        Problem, Provenance, Skill,
        files::Files,
        front_matter::{Document, slug},
        hooks::Hook,
        skill::{folders_in, last_part},
    },
};

const MANIFESTS: [&str; 3] =
    ["plugin.json", ".claude-plugin/plugin.json", ".kimi-plugin/plugin.json"];

/// Parts of the format that have no counterpart here, as files or folders and as manifest keys.
const UNUSED_PATHS: [&str; 4] = ["monitors/", "output-styles/", "settings.json", "themes/"];
const UNUSED_KEYS: [&str; 4] = ["channels", "outputStyles", "tools", "userConfig"];

impl Plugin {
    /// Reads a plugin. If it has no manifest, or no name in it, it is named after its `folder`.
    pub(in crate::skills) fn read(files: Files, folder: &str, origin: Provenance) -> Result<Self> {
        let manifest =
            MANIFESTS.iter().find_map(|path| Some(files.text(path)?.and_then(json).context(*path)));
        let manifest = manifest.transpose()?.unwrap_or_default();
        let text = |key: &str| manifest[key].as_str().map(str::to_owned);
        let mut plugin = Self {
            name: slug(text("name").as_deref().unwrap_or(folder))?,
            version: text("version"),
            description: text("description"),
            origin,
            hash: files.hash(),
            enabled: true,
            trusted: false,
            skills: Vec::new(),
            commands: Vec::new(),
            critics: Vec::new(),
            hooks: Vec::new(),
            servers: Vec::new(),
            language_servers: Vec::new(),
            unused: unused(&files, &manifest),
            problems: Vec::new(),
            files: files.clone(),
        };
        plugin.read_text_parts(&files, &manifest)?;
        plugin.read_code_parts(&files, &manifest)?;
        Ok(plugin)
    }

    fn read_text_parts(&mut self, files: &Files, manifest: &Value) -> Result<()> {
        let origin = Provenance::Plugin { name: self.name.clone() };
        for folder in folders_in(within(files, &places(manifest, "skills", "skills")?)) {
            let skill = self.part(folder, Skill::of_files(files, folder, &origin));
            self.skills.extend(skill);
        }
        for (path, name, document) in documents(files, &places(manifest, "commands", "commands")?) {
            let command =
                self.part(path, document.and_then(|document| Command::of(name, &document)));
            self.commands.extend(command);
        }
        for (path, name, document) in documents(files, &places(manifest, "agents", "agents")?) {
            let critic = self.part(path, document.and_then(|document| critic(name, document)));
            self.critics.extend(critic);
        }
        Ok(())
    }

    fn read_code_parts(&mut self, files: &Files, manifest: &Value) -> Result<()> {
        for (path, config) in configs(files, manifest, "hooks", "hooks/hooks.json")? {
            let hooks = config.and_then(|config| Hook::all_in(&config, &mut self.unused));
            let hooks = self.part(&path, hooks);
            self.hooks.extend(hooks.into_iter().flatten());
        }
        for (path, config) in configs(files, manifest, "mcpServers", ".mcp.json")? {
            let servers = config.and_then(|config| ServerConfig::all_in(&config, &mut self.unused));
            let servers = self.part(&path, servers);
            self.servers.extend(servers.into_iter().flatten());
        }
        for (path, config) in configs(files, manifest, "lspServers", ".lsp.json")? {
            let servers = config.and_then(|it| LanguageServerConfig::all_in(&it, &mut self.unused));
            let servers = self.part(&path, servers);
            self.language_servers.extend(servers.into_iter().flatten());
        }
        Ok(())
    }

    fn part<T>(&mut self, path: &str, read: Result<T>) -> Option<T> {
        read.map_err(|error| {
            self.problems.push(Problem::new(format!("{}/{path}", self.name), &error))
        })
        .ok()
    }
}

fn json(text: &str) -> Result<Value> {
    let value: Value = serde_json::from_str(text).context("it is not valid JSON")?;
    ensure!(value.is_object(), "it is not a JSON object");
    Ok(value)
}

/// The usual place for a part, and those that the manifest adds.
fn places(manifest: &Value, key: &str, usual: &str) -> Result<BTreeSet<String>> {
    let named =
        manifest[key].as_array().map_or(std::slice::from_ref(&manifest[key]), Vec::as_slice);
    let places = named.iter().filter_map(Value::as_str).chain([usual]).map(normalise);
    places
        .collect::<Result<_, _>>()
        .ok()
        .with_context(|| format!("a path under `{key}` in plugin.json leaves the plugin"))
}

fn within<'a>(
    files: &'a Files,
    places: &BTreeSet<String>,
) -> impl Iterator<Item = &'a str> + use<'a> {
    let is_within = |path: &&str| {
        places.iter().any(|place| place == "." || std::path::Path::new(path).starts_with(place))
    };
    files.paths().filter(is_within).collect::<Vec<_>>().into_iter()
}

/// Each Markdown file's path, its name and its content.
fn documents<'a>(
    files: &'a Files,
    places: &BTreeSet<String>,
) -> Vec<(&'a str, &'a str, Result<Document>)> {
    let named =
        within(files, places).filter_map(|path| Some((path, last_part(path).strip_suffix(".md")?)));
    let named = named.filter(|(_, name)| !name.eq_ignore_ascii_case("readme"));
    named
        .filter_map(|(path, name)| Some((path, name, files.text(path)?.and_then(Document::parse))))
        .collect()
}

/// The JSON for a part, from its files and from the manifest itself.
fn configs(
    files: &Files,
    manifest: &Value,
    key: &str,
    usual: &str,
) -> Result<Vec<(String, Result<Value>)>> {
    let mut configs = Vec::new();
    for path in places(manifest, key, usual)? {
        let text = files.text(&path);
        if text.is_some() || path != usual {
            configs
                .push((path, text.context("there is no such file").and_then(|text| json(text?))));
        }
    }
    configs.extend(
        manifest[key].is_object().then(|| ("plugin.json".to_owned(), Ok(manifest[key].clone()))),
    );
    Ok(configs)
}

fn critic(file_name: &str, document: Document) -> Result<PluginCritic> {
    ensure!(!document.body.is_empty(), "it has no instructions");
    let name = slug(document.text("name").as_deref().unwrap_or(file_name))?;
    Ok(PluginCritic {
        name,
        description: document.text("description"),
        instructions: document.body,
    })
}

fn unused(files: &Files, manifest: &Value) -> Vec<String> {
    let paths = UNUSED_PATHS
        .into_iter()
        .filter(|unused| files.paths().any(|path| path.starts_with(unused)));
    let keys = UNUSED_KEYS.into_iter().filter(|key| !manifest[key].is_null());
    paths.map(str::to_owned).chain(keys.map(|key| format!("`{key}` in plugin.json"))).collect()
}

#[cfg(test)]
mod tests {
    use proptest::{
        collection::{btree_map, vec},
        prelude::*,
        sample::select,
    };
    use serde_json::json;

    use super::*;
    use crate::domain::testing::seeded;

    /// The keys of the manifest and of the files that it names, and values that they take.
    const WORDS: [&str; 20] = [
        "name",
        "hooks",
        "mcpServers",
        "skills",
        "commands",
        "agents",
        "Stop",
        "PreToolUse",
        "matcher",
        "type",
        "command",
        "timeout",
        "args",
        "env",
        "url",
        ".",
        "./more.json",
        "../a",
        "(",
        "",
    ];

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            select(&WORDS).prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            Just(Value::Null),
        ];
        leaf.prop_recursive(5, 24, 3, |inner| {
            prop_oneof![
                vec(inner.clone(), 0..3).prop_map(Value::from),
                btree_map(select(&WORDS), inner, 0..4).prop_map(|fields| json!(fields)),
            ]
        })
    }

    fn read(parts: &[(&str, Value)]) -> Result<Plugin> {
        let mut files = Files::default();
        files.add("commands/sound.md", &b"Do it."[..]).unwrap();
        for (path, json) in parts {
            files.add(path, json.to_string().as_bytes()).unwrap();
        }
        Plugin::read(files, "folder", Provenance::BuiltIn)
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_manifest_is_refused_or_gives_a_safe_name(
            manifest in btree_map(select(&WORDS[..6]), any_json(), 0..4),
            more in any_json(),
        ) {
            if let Ok(plugin) = read(&[("plugin.json", json!(manifest)), ("more.json", more)]) {
                prop_assert_eq!(slug(&plugin.name).unwrap(), plugin.name);
                prop_assert!(!plugin.trusted && plugin.commands.len() == 1);
            }
        }

        #[test]
        fn a_hook_or_server_is_used_or_accounted_for(
            mut hook in Just(json!({"type": "command", "command": "true"})),
            mut server in Just(json!({"command": "serve"})),
            event in select(&["Stop", "PreToolUse", "Unheard"]),
            matcher in any_json(),
            (key, value) in (select(&WORDS[9..15]), any_json()),
        ) {
            (hook[key], server[key]) = (value.clone(), value);
            let hooks = json!({"hooks": {event: [{"matcher": matcher, "hooks": [hook]}]}});
            let plugin = read(&[("hooks/hooks.json", hooks), (".mcp.json", json!({"a": server}))]).unwrap();
            let used = plugin.hooks.len() + plugin.servers.len();
            prop_assert_eq!(used + plugin.unused.len() + plugin.problems.len(), 2);
            prop_assert_eq!(plugin.commands.len(), 1);
        }
    }
}
