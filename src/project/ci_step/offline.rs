//! Splits a job's steps into what needs the network, which becomes set-up, and the rest.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    domain::recipe::Variables,
    languages::{
        LANGUAGES,
        checkers::Download,
        commands::{Meaning, Place},
        listing::Listing,
        packages::add,
        paths::relative,
        pattern,
        script::{Block, Script, Versions},
        shell::{self, Command, in_folder, quote},
    },
    project::reading::{follow, understand},
};

const MAX_DEPTH: usize = 5;
const MAX_COMMANDS: usize = 2_000;
/// The most environments of a task runner that one call of it runs here.
const MAX_ENVIRONMENTS: usize = 4;

/// A command inside another, as in `test -z "$(gofmt -l .)"`.
static SUBSTITUTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"[$<]\(([^()]+)\)"));

pub(super) struct Offline<'a> {
    listing: &'a Listing<'a>,
    versions: &'a Versions,
    commands_left: usize,
    /// Whether the step that is being read comes before the one that failed.
    is_earlier: bool,
    /// The variables that steps have left for later ones.
    lasting: Variables,
    /// Each install, after its language and its folder.
    pub installs: Vec<(&'static str, String, String)>,
    pub setup: Vec<String>,
    pub preparations: Vec<String>,
    pub programs: Vec<(String, Command)>,
}

impl<'a> Offline<'a> {
    pub fn new(listing: &'a Listing<'a>, versions: &'a Versions) -> Self {
        let (lasting, installs, setup, preparations, programs) = Default::default();
        let (commands_left, is_earlier) = (MAX_COMMANDS, false);
        Self {
            listing,
            versions,
            commands_left,
            is_earlier,
            lasting,
            installs,
            setup,
            preparations,
            programs,
        }
    }

    /// Keeps what an earlier step installs and builds.
    pub fn prepare(&mut self, block: &Block) {
        self.is_earlier = true;
        self.block(block, 0);
    }

    /// Returns the step as it was written, less what set-up now does, and with all its variables.
    pub fn step(&mut self, block: &Block) -> Block {
        self.is_earlier = false;
        let variables = self.lasting.clone().into_iter().chain(block.variables.clone()).collect();
        Block { text: self.block(block, 0), variables, ..block.clone() }
    }

    fn block(&mut self, block: &Block, depth: usize) -> String {
        let (mut shell, mut earlier_folders) = (block.clone(), Vec::new());
        let (mut text, mut copied) = (String::new(), 0);
        for command in shell::commands(&block.text) {
            let Some(left) = self.commands_left.checked_sub(1) else { break };
            self.commands_left = left;
            let written = format!("{} {}", shell::joined(&command.assignments), command.text);
            let inner = SUBSTITUTION.captures_iter(&written).flat_map(|it| shell::commands(&it[1]));
            inner.for_each(|inner| self.note(&shell, inner));
            if follow(&command, &mut shell, &mut earlier_folders, &mut self.lasting) {
                continue;
            }
            if let Some(replacement) = self.command(&command, &shell, depth)
                && let Some(at) = block.text[command.offset..].find(&command.text)
            {
                text.extend([&block.text[copied..command.offset + at], &replacement]);
                copied = command.offset + at + command.text.len();
            }
        }
        text + &block.text[copied..]
    }

    /// Returns what must run in the place of `command`, unless it can run as it is.
    fn command(&mut self, command: &Command, shell: &Block, depth: usize) -> Option<String> {
        let Block { folder, variables, .. } = shell;
        let place = Place { listing: self.listing, folder, variables, versions: self.versions };
        let is_usable = self.is_earlier && !shell.needs_secret && !command.is_background;
        match understand(command, place) {
            _ if command.text.contains("${{") => None,
            (Meaning::Install(install), Some(language))
                if self.is_earlier || command.inner.is_empty() =>
            {
                self.installs.push((language, folder.clone(), install));
                Some("true".to_owned())
            }
            (Meaning::Setup(text), _) if is_usable => {
                add(&mut self.setup, in_folder(folder, &text));
                None
            }
            (Meaning::Prepare(text), _) if is_usable => {
                add(&mut self.preparations, in_folder(folder, &text));
                None
            }
            (Meaning::Runs(scripts), _) if depth < MAX_DEPTH => {
                let inside = self.scripts(scripts, folder, depth + 1)?;
                Some(inside + after_the_words(command))
            }
            _ => self.program(command, shell, place),
        }
    }

    /// Reads the scripts that a command runs. If they need the network, returns their commands.
    fn scripts(&mut self, mut scripts: Vec<Script>, folder: &str, depth: usize) -> Option<String> {
        scripts.dedup_by(|a, b| a.blocks == b.blocks);
        let (mut parts, mut is_changed) = (Vec::new(), false);
        for script in scripts.iter().take(MAX_ENVIRONMENTS) {
            for block in &script.blocks {
                let text = self.block(block, depth);
                is_changed |= script.is_isolated || text != block.text;
                let own = block.variables.iter().filter(|(_, value)| !value.contains("${{"));
                let own = own.map(|(name, value)| quote(&format!("{name}={value}")).into_owned());
                let command =
                    format!("env {} sh -c {}", Vec::from_iter(own).join(" "), quote(&text));
                parts.push(format!("({})", in_folder(&relative(folder, &block.folder), &command)));
            }
        }
        is_changed.then(|| format!("sh -c {}", quote(&parts.join(" && "))))
    }

    fn program(&mut self, command: &Command, shell: &Block, place: Place) -> Option<String> {
        let download =
            LANGUAGES.iter().find_map(|it| Some((it.name(), it.download(command, place)?)));
        let Some((language, Download { install, run })) = download else {
            let behind = LANGUAGES.iter().flat_map(|it| it.commands_behind(command, place));
            let all = [command.clone()].into_iter().chain(command.inner.clone()).chain(behind);
            all.for_each(|command| self.note(shell, command));
            return None;
        };
        self.installs.extend(install.map(|install| (language, shell.folder.clone(), install)));
        let run = run.unwrap_or("true".to_owned());
        shell::commands(&run).into_iter().for_each(|command| self.note(shell, command));
        Some(run + after_the_words(command))
    }

    fn note(&mut self, shell: &Block, command: Command) {
        if !self.is_earlier && !command.words.is_empty() {
            self.programs.push((shell.folder.clone(), command));
        }
    }
}

/// The pipe, redirection or `||` that follows a command's arguments, if any.
fn after_the_words(command: &Command) -> &str {
    command.text.strip_prefix(&shell::joined(&command.words)).unwrap_or_default()
}
