//! The built-in agent's tools: which role gets which, and when repeated failures end a task.

mod change;
mod look;
mod mcp;
mod schema;
mod shell;
mod symbols;
mod tree;
mod trying;

use std::{collections::HashMap, path::Path, time::Duration};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::runtime::Handle;

use self::{mcp::Servers, tree::Tree};
use super::transcript::Tool;
use crate::{
    agent::{
        Fault, Settings, TaskContext,
        context::TaskUsage,
        fence::safe_line,
        late_checks::{LateChecks, TEST_RESULTS},
        lsp::Workspace,
        run_both::{RUN_BOTH, RunBoth, RunLimits},
    },
    domain::{id::digest, role::Role},
    git::Worktree,
    skills::{HookWorkspace, LanguageServer},
};

/// A task ends when the same call fails this many times with no change to a file in between.
const SAME_FAILURES: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    Read,
    Write,
    Run,
}

struct Specification {
    name: &'static str,
    access: Access,
    description: &'static str,
    required: &'static [&'static str],
    /// The optional parameters, each with its JSON type. The required ones are all strings.
    optional: &'static [(&'static str, &'static str)],
}

const TOOLS: [Specification; 6] = [
    Specification {
        name: "read_file",
        access: Access::Read,
        description: "Read a file, or a range of its lines, with line numbers. Paths start at the \
            repository's root.",
        required: &["path"],
        optional: &[("start_line", "integer"), ("end_line", "integer")],
    },
    Specification {
        name: "list_files",
        access: Access::Read,
        description: "List a folder, two levels deep.",
        required: &[],
        optional: &[("path", "string")],
    },
    Specification {
        name: "search",
        access: Access::Read,
        description: "Find the lines that match a regular expression, under a path or everywhere.",
        required: &["pattern"],
        optional: &[("path", "string")],
    },
    Specification {
        name: "write_file",
        access: Access::Write,
        description: "Create a file, with its folders, or replace all of its content. An existing \
            file keeps its line ends; only the shell can convert them.",
        required: &["path", "content"],
        optional: &[],
    },
    Specification {
        name: "edit_file",
        access: Access::Write,
        description: "Replace old_text, which must occur exactly once in the file, with new_text. \
            Leave out the line numbers that read_file shows.",
        required: &["path", "old_text", "new_text"],
        optional: &[],
    },
    Specification {
        name: "shell",
        access: Access::Run,
        description: "Run a command with sh at the repository's root, in a new process each time. \
            There is no network, git is read-only, and only the repository's files persist.",
        required: &["command"],
        optional: &[],
    },
];

#[derive(Deserialize)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
enum Call {
    ReadFile(look::Read),
    ListFiles(look::List),
    Search(look::Search),
    WriteFile(change::Write),
    EditFile(change::Edit),
    Shell(shell::Shell),
}

pub struct Toolbox<'a> {
    context: &'a TaskContext<'a>,
    access: Access,
    servers: Servers,
    language_servers: &'a [LanguageServer],
    run_both: Option<RunBoth<'a>>,
    pub late_checks: Option<LateChecks<'a>>,
    shell_timeout: Duration,
    failures: HashMap<String, u32>,
}

impl<'a> Toolbox<'a> {
    /// Only the coder gets skills, hooks and MCP servers, so that they cannot influence what a
    /// critic sees or says.
    pub fn new(context: &'a TaskContext, role: Role, settings: &Settings, runtime: Handle) -> Self {
        let mut servers = Servers::none(runtime);
        let access = match (role, context.sandbox) {
            (Role::Coder, Some(sandbox)) => {
                servers.start(sandbox, context);
                Access::Run
            }
            (Role::Coder, None) => Access::Write,
            _ => Access::Read,
        };
        let language_servers = match (role, context.sandbox) {
            (Role::Coder | Role::Critic(_), Some(_)) => context.extensions.language_servers(),
            _ => &[],
        };
        let shell_timeout = Duration::from_secs(settings.shell_timeout_seconds);
        let run_both = RunBoth::new(context, role, RunLimits::of(settings));
        let (late_checks, failures) = (LateChecks::new(context, role), HashMap::new());
        Self {
            context,
            access,
            servers,
            language_servers,
            run_both,
            late_checks,
            shell_timeout,
            failures,
        }
    }

    pub fn specifications(&self) -> Vec<Tool> {
        let own = self.tools().map(Specification::to_tool);
        own.chain(trying::specifications(self.context))
            .chain(symbols::specifications(self.language_servers))
            .chain(self.servers.specifications())
            .collect()
    }

    /// Runs one tool call. A failure is returned as text for the model to read, and becomes a fault
    /// only when it keeps repeating.
    pub fn run(
        &mut self,
        name: &str,
        arguments: &Value,
        usage: &mut TaskUsage,
    ) -> Result<String, Fault> {
        let subject = ["command", "pattern", "path"].iter().find_map(|key| arguments[key].as_str());
        let call = safe_line(&format!("{name} {}", subject.unwrap_or_default()));
        match self.execute_with_hooks(self.context.files()?, name, arguments) {
            Ok(output) => {
                usage.tools.push(call);
                Ok(output)
            }
            Err(error) => {
                let error = format!("{error:#}");
                let line =
                    safe_line(&format!("{call}: {}", error.lines().next().unwrap_or_default()));
                usage.tools.push(line.clone());
                self.count_failure(&digest(&[&arguments.to_string(), &error]), &line)?;
                Ok(format!("Error: {error}"))
            }
        }
    }

    /// Counts a failure by its `identity`, and ends the task once it has happened [`SAME_FAILURES`]
    /// times.
    pub fn count_failure(&mut self, identity: &str, description: &str) -> Result<(), Fault> {
        let count = self.failures.entry(identity.to_owned()).or_default();
        *count += 1;
        if *count < SAME_FAILURES {
            return Ok(());
        }
        Err(Fault::Failed(format!("the model is stuck on the same failure: {description}")))
    }

    fn tools(&self) -> impl Iterator<Item = &'static Specification> {
        TOOLS.iter().filter(|tool| tool.access <= self.access)
    }

    fn execute_with_hooks(
        &mut self,
        worktree: &Worktree,
        name: &str,
        arguments: &Value,
    ) -> Result<String> {
        let TaskContext { sandbox, cancel, extensions, .. } = *self.context;
        let Some(sandbox) = sandbox.filter(|_| self.access == Access::Run) else {
            return self.execute(worktree, name, arguments);
        };
        let workspace = HookWorkspace { sandbox, worktree, cancel };
        extensions.hooks().before_tool(&workspace, name, arguments).map_err(anyhow::Error::msg)?;
        let output = self.execute(worktree, name, arguments)?;
        Ok(match extensions.hooks().after_tool(&workspace, name, arguments, &output) {
            Some(remarks) => format!("{output}\n{remarks}"),
            None => output,
        })
    }

    fn execute(&mut self, worktree: &Worktree, name: &str, arguments: &Value) -> Result<String> {
        let fields = arguments.as_object().context("the arguments are not a JSON object")?;
        if self.servers.offers(name) {
            return self.servers.call(name, fields, self.shell_timeout);
        }
        match (name, &mut self.run_both, &self.late_checks) {
            (RUN_BOTH, Some(tool), _) => {
                return trying::run_both(tool, arguments, self.context.cancel);
            }
            (TEST_RESULTS, _, Some(late_checks)) => {
                return Ok(late_checks.wait().to_owned());
            }
            _ => {}
        }
        let workspace = self.workspace(worktree);
        if let Some((lookup, workspace)) = symbols::lookup_named(name).zip(workspace) {
            let tree = Tree::new(worktree.path())?;
            return symbols::Find::deserialize(arguments)?.run(lookup, &tree, &workspace);
        }
        let tool = self.tools().find(|tool| tool.name == name).context("you have no such tool")?;
        let call = Call::deserialize(json!({ "name": name, "arguments": arguments }))?;
        let tree = match self.skill_folder_holding(&arguments["path"]) {
            Some(skill_folder) if tool.access == Access::Read => Tree::aside(skill_folder)?,
            _ => Tree::new(worktree.path())?,
        };
        let edited = (arguments["path"].as_str().unwrap_or_default(), &tree);
        let output = match call {
            Call::ReadFile(read) => read.run(&tree),
            Call::ListFiles(list) => list.run(&tree),
            Call::Search(search) => search.run(&tree),
            Call::WriteFile(write) => {
                symbols::checking(edited, workspace, || write.run(&tree, worktree))
            }
            Call::EditFile(edit) => {
                symbols::checking(edited, workspace, || edit.run(&tree, worktree))
            }
            Call::Shell(shell) => shell.run(self.context, self.shell_timeout),
        }?;
        if tool.access > Access::Read {
            self.failures.clear();
        }
        Ok(output)
    }

    /// The language servers for `worktree`, if this role has any.
    fn workspace<'w>(&'w self, worktree: &'w Worktree) -> Option<Workspace<'w>> {
        let TaskContext { sandbox, environment, cancel, language_servers: running, .. } =
            *self.context;
        let (servers, is_edited) = (self.language_servers, self.access > Access::Read);
        let sandbox = sandbox.filter(|_| !servers.is_empty())?;
        Some(Workspace { running, servers, sandbox, worktree, environment, cancel, is_edited })
    }

    /// The folder with the selected skills' files, if the coder asks for a path in it.
    fn skill_folder_holding(&self, path: &Value) -> Option<&'a Path> {
        let skill_folder =
            self.context.extensions.skill_folder().filter(|_| self.access > Access::Read)?;
        Path::new(path.as_str()?).starts_with(skill_folder).then_some(skill_folder)
    }
}

impl Specification {
    fn to_tool(&self) -> Tool {
        let required = self.required.iter().map(|&name| (name, "string"));
        let properties: Map<_, _> = required
            .chain(self.optional.iter().copied())
            .map(|(name, kind)| (name.to_owned(), json!({ "type": kind })))
            .collect();
        let schema = json!({"type": "object", "properties": properties, "required": self.required});
        Tool { name: self.name.to_owned(), description: self.description.to_owned(), schema }
    }
}
