//! The skills and plugins of one run.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock, PoisonError},
};

use anyhow::Result;

use super::{
    Catalog, Hooks, LanguageServer, Library, Plugin, PluginCritic, Plugins, Problem, Query, Server,
    Skill, TargetCommit, choices::Choices, skill::Content,
};
use crate::{
    domain::policy,
    sandbox::{Network, SandboxJob},
};

/// The most plugin critics in one run. Each one reads the whole change again, which costs tokens.
const MAX_CRITICS: usize = 6;
const MAX_FILES_NAMED: usize = 30;

/// The plugins, hooks, servers and skills that one run uses. The default has none.
#[derive(Default)]
pub struct RunExtensions {
    plugins: Plugins,
    hooks: Hooks,
    servers: Vec<Server>,
    language_servers: Vec<LanguageServer>,
    skills: Option<SkillFolder>,
    choices: Choices,
}

/// Where one run's plugins and skills keep their files.
pub struct RunFolders<'a> {
    pub run: &'a str,
    /// A folder that is deleted when the run ends.
    pub scratch: &'a Path,
    /// Where this repository's plugins keep their data. It is `None` for a fork, whose code must
    /// not leave anything behind or see the operator's variables.
    pub data: Option<PathBuf>,
}

/// A piece of advice for the coder, with a label that says where it comes from.
#[derive(Debug, Clone)]
pub struct Advice {
    pub label: String,
    pub text: String,
}

/// A trusted plugin's files, written to disk from exactly the bytes that were hashed.
#[derive(Debug, Clone)]
pub(super) struct UnpackedPlugin {
    pub name: String,
    root: PathBuf,
    pub data: PathBuf,
}

/// The folder that holds copies of the selected skills. The library loads on first use, so a
/// review, which selects no skills, never loads it.
struct SkillFolder {
    catalog: Catalog,
    target: TargetCommit,
    library: OnceLock<Library>,
    folder: PathBuf,
    /// Guards the folder, since the nodes of a weave select their skills concurrently.
    writing: Mutex<()>,
}

impl Catalog {
    pub fn extensions(&self, target: TargetCommit, folders: &RunFolders) -> Result<RunExtensions> {
        let plugins = self.plugins(Some(&target));
        plugins.all_problems().for_each(warn);

        let (mut hooks, mut servers, mut language_servers) = (Vec::new(), Vec::new(), Vec::new());
        for plugin in plugins.enabled().filter(|plugin| plugin.has_code()) {
            if !plugin.trusted {
                tracing::warn!(
                    "the plugin {} is not trusted, so its hooks and servers are off",
                    plugin.name
                );
                continue;
            }
            let unpacked = UnpackedPlugin::new(plugin, folders)?;
            hooks.extend(plugin.hooks.iter().map(|hook| (unpacked.clone(), hook.clone())));
            servers.extend(plugin.servers.iter().map(|config| Server {
                name: config.name.clone(),
                config: config.clone(),
                plugin: unpacked.clone(),
                network: if self.settings.network { Network::Full } else { Network::None },
                variables: if folders.data.is_some() { self.variables() } else { BTreeMap::new() },
            }));
            for config in &plugin.language_servers {
                language_servers.push(LanguageServer::new(config, unpacked.for_one_run(folders)?));
            }
        }
        let skill_folder = SkillFolder {
            catalog: self.clone(),
            target,
            library: OnceLock::new(),
            folder: folders.scratch.join("skills"),
            writing: Mutex::default(),
        };
        Ok(RunExtensions {
            plugins,
            hooks: Hooks::new(hooks, folders.run.to_owned()),
            servers,
            language_servers,
            skills: Some(skill_folder),
            choices: Choices::default(),
        })
    }

    fn variables(&self) -> BTreeMap<String, String> {
        self.settings
            .env
            .iter()
            .filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)))
            .collect()
    }
}

impl RunExtensions {
    pub fn hooks(&self) -> &Hooks {
        &self.hooks
    }

    /// The folder of each of the repository's own skills, and whether [`Self::advise`] chose it.
    pub fn choices(&self) -> BTreeMap<String, bool> {
        self.choices.all()
    }

    pub fn servers(&self) -> &[Server] {
        &self.servers
    }

    pub fn language_servers(&self) -> &[LanguageServer] {
        &self.language_servers
    }

    /// The critics of the enabled plugins. If two have the same name, only the first is used.
    pub fn critics(&self) -> impl Iterator<Item = &PluginCritic> {
        let mut names = HashSet::new();
        let critics = self.plugins.enabled().flat_map(|plugin| &plugin.critics);
        critics.filter(move |critic| names.insert(&critic.name)).take(MAX_CRITICS)
    }

    /// The folder with the selected skills' files, which only the coder may read.
    pub fn skill_folder(&self) -> Option<&Path> {
        self.skills
            .as_ref()
            .map(|skill_folder| skill_folder.folder.as_path())
            .filter(|folder| folder.is_dir())
    }

    /// Advice for the coder: the best skill's text, the paths of the next two, and the hooks'
    /// output.
    pub fn advise(&self, query: &Query, overrides: &policy::Skills) -> Result<Vec<Advice>> {
        let Some(skill_folder) = &self.skills else { return Ok(Vec::new()) };
        let library = skill_folder.library.get_or_init(|| {
            let library = skill_folder.catalog.library(Some(&skill_folder.target), &self.plugins);
            library.problems.iter().for_each(warn);
            library
        });
        let (selected, problems) = library.select(query, overrides);
        problems.iter().for_each(warn);
        self.choices.note(library, selected.iter().map(|(choice, _)| choice.skill), overrides);

        let mut advice = Vec::new();
        for (choice, content) in &selected {
            let folder = skill_folder.place(choice.skill, content)?;
            let text = match advice.is_empty() {
                true => in_full(content, &folder),
                false => format!(
                    "{}\nIf that applies, read {}/SKILL.md",
                    choice.skill.header.description,
                    folder.display()
                ),
            };
            advice.push(Advice { label: format!("skill {}", choice.skill.name()), text });
        }
        advice.extend(self.hooks.advice());
        Ok(advice)
    }
}

fn in_full(content: &Content, folder: &Path) -> String {
    let files = content
        .other_files()
        .take(MAX_FILES_NAMED)
        .map(|file| format!("\n- {}", folder.join(file).display()));
    match files.collect::<String>() {
        files if files.is_empty() => content.body.clone(),
        files => {
            format!("{}\n\nThis skill's other files, which you can read:{files}", content.body)
        }
    }
}

fn warn(problem: &Problem) {
    tracing::warn!("{problem}");
}

impl SkillFolder {
    fn place(&self, skill: &Skill, content: &Content) -> Result<PathBuf> {
        let _alone = self.writing.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = self.folder.join(skill.name());
        if !folder.exists() {
            content.files.write_to(&folder)?;
        }
        Ok(folder)
    }
}

impl UnpackedPlugin {
    fn new(plugin: &Plugin, folders: &RunFolders) -> Result<Self> {
        let root = folders.scratch.join("plugins").join(&plugin.name);
        let data = folders
            .data
            .clone()
            .unwrap_or_else(|| folders.scratch.join("plugin-data"))
            .join(&plugin.name);
        plugin.files.write_to(&root)?;
        fs::create_dir_all(&data)?;
        Ok(Self { name: plugin.name.clone(), root, data })
    }

    /// The plugin with a data folder that ends with the run. A language server may run a pull
    /// request's code, which must leave nothing for another pull request.
    fn for_one_run(&self, folders: &RunFolders) -> Result<Self> {
        let data = folders.scratch.join("language-server-data").join(&self.name);
        fs::create_dir_all(&data)?;
        Ok(Self { data, ..self.clone() })
    }

    pub fn variables<'a>(&'a self, project: &'a Path) -> impl Iterator<Item = (String, String)> {
        let places = [
            ("PLUGIN_ROOT", self.root.as_path()),
            ("PLUGIN_DATA", &self.data),
            ("PROJECT_DIR", project),
        ];
        places.into_iter().flat_map(|(name, path)| {
            ["ATLASBOT", "CLAUDE"]
                .map(|prefix| (format!("{prefix}_{name}"), path.to_string_lossy().into_owned()))
        })
    }

    /// A job that can read the plugin and `cwd`, and write the plugin's data.
    pub fn job(&self, script: &str, cwd: &Path) -> SandboxJob {
        let job = SandboxJob::shell(script, cwd).readable(&self.root).writable(&self.data);
        self.variables(cwd).fold(job, |job, (name, value)| job.env(name, value))
    }
}
