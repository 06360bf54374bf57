//! Follows a script command by command, and keeps the steps that one project's tests need.

mod meaning;
mod shell_state;

use self::shell_state::assign;
pub(super) use self::{meaning::understand, shell_state::follow};
use super::{projects::overlap, services::Service};
use crate::languages::{
    commands::{Meaning, Place, Selection},
    listing::Listing,
    other::Other,
    packages::{Packages, Project},
    script::{Block, Script, Versions},
    shell::{self, Command},
};

/// How deep scripts may call scripts, and how many ways through one are followed.
const MAX_DEPTH: usize = 5;
const MAX_READINGS: usize = 32;
/// The most commands that are looked at for one script, with all that it calls.
const MAX_COMMANDS: usize = 2_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Kind {
    Install,
    Setup,
    Prepare,
    Test(Vec<Selection>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Step {
    pub kind: Kind,
    /// The language that understood the command, if one did.
    pub language: Option<&'static str>,
    /// The command, with its folder and its variables.
    pub block: Block,
    /// Whether the step comes from a script with an environment of its own.
    is_isolated: bool,
}

/// One way through a script.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Reading {
    pub source: String,
    pub steps: Vec<Step>,
    pub versions: Versions,
    pub services: Vec<Service>,
    pub is_unusual: bool,
}

impl Reading {
    pub fn selections(&self) -> impl Iterator<Item = &Selection> {
        self.steps.iter().flat_map(Step::selections)
    }

    fn has_tests(&self) -> bool {
        self.selections().next().is_some()
    }

    /// This reading, followed by that of a script which it calls.
    fn followed_by(&self, called: &Self) -> Self {
        let mut whole = self.clone();
        // The task does not need what was installed only to start its task runner.
        for step in called.steps.iter().filter(|step| step.is_isolated) {
            whole.steps.retain(|it| {
                it.kind != Kind::Install || it.is_isolated || it.language != step.language
            });
        }
        whole.steps.extend(called.steps.iter().cloned());
        whole.versions.extend(called.versions.clone());
        if called.has_tests() && !self.has_tests() {
            whole.is_unusual |= called.is_unusual;
            let sources = [&self.source, &called.source].map(String::as_str);
            whole.source =
                Vec::from_iter(sources.into_iter().filter(|it| !it.is_empty())).join(", through ");
        }
        whole
    }
}

impl Step {
    /// Whether the command holds an expression that only a real run could fill in.
    pub fn has_unknown(&self) -> bool {
        self.block.text.contains("${{")
    }

    pub fn selections(&self) -> &[Selection] {
        match &self.kind {
            Kind::Test(selections) => selections,
            _ => &[],
        }
    }
}

/// The ways through `script` that test `project`, best first.
pub(super) fn read(listing: &Listing, project: &Project, script: &Script) -> Vec<Reading> {
    let mut reader = Reader { listing, project, commands_left: MAX_COMMANDS };
    let mut readings = reader.script(script, &Block::default(), &Versions::new(), 0);
    readings.retain(Reading::has_tests);
    readings
}

struct Reader<'a> {
    listing: &'a Listing<'a>,
    project: &'a Project,
    commands_left: usize,
}

impl Reader<'_> {
    /// Reads `script`, which is called from the shell `caller`.
    fn script(
        &mut self,
        script: &Script,
        caller: &Block,
        versions: &Versions,
        depth: usize,
    ) -> Vec<Reading> {
        let Script { source, is_unusual, .. } = script.clone();
        let start =
            Reading { source, versions: script.versions.clone(), is_unusual, ..Reading::default() };
        let versions =
            Versions::from_iter(versions.clone().into_iter().chain(script.versions.clone()));
        let mut readings = vec![start];
        let mut lasting = caller.variables.clone();
        for block in &script.blocks {
            let mut shell =
                Block { needs_secret: block.needs_secret || caller.needs_secret, ..block.clone() };
            shell.variables = lasting.clone().into_iter().chain(shell.variables).collect();
            let mut earlier_folders = Vec::new();
            for command in shell::commands(&block.text) {
                let Some(left) = self.commands_left.checked_sub(1) else { return Vec::new() };
                self.commands_left = left;
                if !follow(&command, &mut shell, &mut earlier_folders, &mut lasting)
                    && !command.is_background
                {
                    let ways = self.command(&command, &shell, &versions, depth);
                    let longer =
                        readings.iter().flat_map(|it| ways.iter().map(|way| it.followed_by(way)));
                    readings = if ways.is_empty() {
                        readings
                    } else {
                        longer.take(MAX_READINGS).collect()
                    };
                }
            }
        }
        let steps = readings.iter_mut().flat_map(|reading| &mut reading.steps);
        steps.for_each(|step| step.is_isolated |= script.is_isolated);
        readings
    }

    /// The ways through one command. There are none if the tests don't need it.
    fn command(
        &mut self,
        command: &Command,
        shell: &Block,
        versions: &Versions,
        depth: usize,
    ) -> Vec<Reading> {
        let mut shell = shell.clone();
        command.assignments.iter().for_each(|word| assign(word, &mut shell));
        let place = Place {
            listing: self.listing,
            folder: &shell.folder,
            variables: &shell.variables,
            versions,
        };
        let (meaning, language) = understand(command, place);
        let (kind, text) = match meaning {
            Meaning::Install(text) => (Kind::Install, text),
            Meaning::Setup(text) => (Kind::Setup, text),
            Meaning::Prepare(text) => (Kind::Prepare, text),
            Meaning::Test(text, selections) => (Kind::Test(selections), text),
            Meaning::Runs(scripts) if depth < MAX_DEPTH => {
                let is_optional = scripts.iter().any(|script| script.is_isolated);
                let ways =
                    scripts.iter().flat_map(|it| self.script(it, &shell, versions, depth + 1));
                return ways
                    .filter(|way| !is_optional || way.has_tests())
                    .take(MAX_READINGS)
                    .collect();
            }
            Meaning::Runs(_) | Meaning::Nothing => return Vec::new(),
        };
        let step = Step { kind, language, block: Block { text, ..shell }, is_isolated: false };
        let way = self.needs(&step).then(|| Reading { steps: vec![step], ..Reading::default() });
        Vec::from_iter(way)
    }

    fn needs(&self, step: &Step) -> bool {
        let Project { language, folder, .. } = self.project;
        // A target of make may run the tests of any language.
        let is_ours = step.language.is_none_or(|it| it == *language || it == Other.name());
        match &step.kind {
            Kind::Test(selections) => {
                is_ours && selections.iter().any(|it| overlap(&it.path, folder))
            }
            Kind::Setup | Kind::Prepare if step.block.needs_secret => false,
            _ => !step.has_unknown() && overlap(&step.block.folder, folder),
        }
    }
}
