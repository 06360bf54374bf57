//! The command line's grammar. The doc comments here are its `--help`.

use std::{fmt, path::PathBuf, str::FromStr};

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint, value_parser};

use super::{
    demo::Language,
    extensions::{Listing, PluginCommand, SkillsCommand},
    init::InitArgs,
    server::{QueueArgs, ServeArgs, WorkerArgs},
};
use crate::{
    agent::ModelSettings,
    domain::id::{AdviceId, FindingId, InvalidId, MemoryId, ProposalId, RunId, Sha},
};

fn epilogue() -> String {
    format!(
        "Results go to stdout, progress to stderr.\n\
         Exit codes: 0 VERIFIED, 1 UNVERIFIED, 2 a usage or configuration error.\n\
         To use a model, set {}.\n\
         New here? Run `atlasbot demo`.",
        ModelSettings::key_variables()
    )
}

const REQUEST_FIELDS: &str = "\
After its text, a request may have these fields:
  verify_cmd:     the command that must pass
  success:        criteria, separated by `;`
  scope:          the files, folders or globs that may change
  kind:           bugfix, feature, refactor, test, docs or change
  rewrite_tests:  test files whose existing assertions may change
  tasks:          a committed Markdown checklist, to be worked through in order

Example:
  atlasbot atlas \"fix the off-by-one in pagination  verify_cmd: pytest -q  scope: api tests\"";

const ACTION_VARIABLES: &str = "\
It needs no checkout, and reads the runner's GITHUB_* variables, RUNNER_TEMP and these inputs:
  INPUT_GITHUB_TOKEN    the token, else GITHUB_TOKEN
  INPUT_API_KEY         the model's key; INPUT_PROVIDER, INPUT_MODEL and INPUT_BASE_URL choose one
  INPUT_COMMAND         review, atlas, weave or sweep, in place of what the event asks
  INPUT_REQUEST         what atlas or weave should change, or the paths to sweep
  INPUT_PULL_REQUEST    the pull request's number, when the event names none

It exits 0 whatever the verdict, which the check run carries. It exits 1 on a wrong setting, when
nothing could be published, in place of a failed check that it may not write, and on UNVERIFIED
under `fail_closed`.";

const SERVER_VARIABLES: &str = "\
`atlasbot init app` creates the GitHub App and saves its settings. To give them by hand:
  ATLASBOT_GITHUB__APP_ID            the App's id
  ATLASBOT_GITHUB__PRIVATE_KEY_FILE  its key
  ATLASBOT_GITHUB__WEBHOOK_SECRET    its webhook secret, which only `serve` needs

The queue is in SQLite in ATLASBOT_DATA_DIR, unless ATLASBOT_DATABASE_URL names PostgreSQL.";

/// Reviews changes with evidence, implements requests, and changes no branch until you approve
#[derive(Debug, Parser)]
#[command(name = "atlasbot", version, max_term_width = 100, after_help = epilogue())]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Work on the repository around DIR, not the current folder
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    #[arg(help_heading = "Global options")]
    pub repo: Option<PathBuf>,
    /// The settings file for this machine [default: $ATLASBOT_CONFIG, else ~/.config/atlasbot/config.toml]
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[arg(help_heading = "Global options")]
    pub config: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Watch a review, a rejected fix, a verified fix and its approval; needs no key or network
    Demo(DemoArgs),
    /// Review this branch: run the tests and static checks, and have a model read it if one is set
    Review(ReviewArgs),
    /// Show what reviews would have said about the last commits of this branch
    Replay(ReplayArgs),
    /// Implement a request, verify it, and leave it waiting for approval
    #[command(after_help = REQUEST_FIELDS)]
    Atlas(AtlasArgs),
    /// Like `atlas`, but split a large request into parts that are written side by side
    #[command(after_help = REQUEST_FIELDS)]
    Weave(AtlasArgs),
    /// Look for provable bugs in existing code, going on from where the last sweep stopped
    Sweep(SweepArgs),
    /// Fix what the last review or sweep found, add missing tests or resolve conflicts, and wait for approval
    Fix(FixArgs),
    /// Find settings that make the tests run, try them, and leave them waiting for approval
    Setup(Output),
    /// Write a skill about a topic of this repository, and leave it waiting for approval
    Learn(LearnArgs),
    /// Fast-forward the current branch to a proposal (a commit that atlasbot wrote), or start a plan
    Approve(ApproveArgs),
    /// Withdraw a proposal or a plan, and make a new one from it
    #[command(override_usage = "atlasbot revise [OPTIONS] [ID] <FEEDBACK>...")]
    Revise(ReviseArgs),
    /// Withdraw a proposal or a plan, or give up an unfinished run
    Reject(RejectArgs),
    /// Continue a run that was interrupted
    Resume(ResumeArgs),
    /// List the proposals, plans and unfinished runs that wait, or show one
    Status(StatusArgs),
    /// List or edit what is remembered about this repository
    Memory(MemoryArgs),
    /// List what keeps going wrong in this repository's runs, with the evidence and the cures
    Advise(Output),
    /// Make the cure for one piece of advice, and leave it waiting for approval
    Apply(ApplyArgs),
    /// Serve review, atlas, weave and status to a coding agent, over MCP on stdio
    Mcp,
    /// Check that the verdict in a receipt (a run's JSON result) follows from its evidence
    Audit(AuditArgs),
    /// Score the configured model on a folder of labelled changes, or build one from history
    Eval(EvalArgs),
    /// Install, check and try out skills, which guide the model that writes changes
    Skills {
        #[command(subcommand)]
        command: SkillsCommand,
    },
    /// Install, trust and manage plugins
    Plugin {
        #[command(subcommand)]
        command: PluginCommand,
    },
    /// Show every skill and plugin in effect, and where it came from
    Inspect(Listing),
    /// Handle the event of a GitHub Actions job
    #[command(after_help = ACTION_VARIABLES)]
    Action,
    /// Receive a GitHub App's webhooks, and work through them
    #[command(after_help = SERVER_VARIABLES)]
    Serve(ServeArgs),
    /// Work through the deliveries that `serve` has stored
    #[command(after_help = SERVER_VARIABLES)]
    Worker(WorkerArgs),
    /// List the server's deliveries, or retry one that failed
    Queue(QueueArgs),
    /// Write this repository's workflow and settings, or create a GitHub App
    Init(InitArgs),
    /// Check the settings, database, sandbox, model, App and tests, and say how to fix each problem
    Doctor,
    /// Print a script that completes these commands in a shell
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

#[derive(Debug, Args)]
pub struct DemoArgs {
    /// The sample project's language [default: the first whose tools are installed]
    #[arg(long)]
    pub language: Option<Language>,
}

#[derive(Debug, Args)]
pub struct ReviewArgs {
    /// The branch that this one would merge into, which also supplies the settings
    /// [default: the default branch, or on that branch the commit before HEAD]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// The test command [default: `verify.command`, else discovered]
    #[arg(long, value_name = "CMD")]
    pub verify_cmd: Option<String>,
    /// Take no result from an earlier review of this branch
    #[arg(long)]
    pub full: bool,
    /// How to print the result
    #[arg(long, default_value = "text")]
    pub format: ReviewFormat,
}

#[derive(Debug, Args)]
pub struct SweepArgs {
    /// Files, folders or globs [default: the whole repository]
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Vec<String>,
    /// Also read the files that earlier sweeps have read
    #[arg(long)]
    pub full: bool,
    /// How to print the result
    #[arg(long, default_value = "text")]
    pub format: ReviewFormat,
}

#[derive(Debug, Args)]
pub struct ReplayArgs {
    /// How many commits of the first-parent history to review
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u32).range(1..))]
    pub last: u32,
    /// Have a model review each commit too. Without this, no model is called
    #[arg(long)]
    pub model: bool,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Debug, Args)]
pub struct AtlasArgs {
    /// What should change, or `-` to read that from stdin
    #[arg(required = true)]
    pub request: Vec<String>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Debug, Args)]
pub struct LearnArgs {
    /// What the skill is about, in the words that a request would use, or `-` to read that from stdin
    #[arg(required = true)]
    pub topic: Vec<String>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Debug, Args)]
pub struct FixArgs {
    /// A finding's id, `coverage` or `conflicts` [default: what the last review or sweep found]
    #[arg(value_name = "FINDING|coverage|conflicts")]
    pub subject: Option<FixSubject>,
    /// The branch that this one would merge into [default: as for `review`]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FixSubject {
    Finding(FindingId),
    Coverage,
    Conflicts,
}

impl FromStr for FixSubject {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "coverage" => Ok(Self::Coverage),
            "conflicts" => Ok(Self::Conflicts),
            "ci" | "comments" => {
                Err(format!("that needs a pull request; comment `/atlasbot fix {text}` on one"))
            }
            id => id.parse().map(Self::Finding).map_err(|error: InvalidId| error.to_string()),
        }
    }
}

#[derive(Debug, Args)]
pub struct ApproveArgs {
    /// The proposal or plan. Without it, the command that approves it is shown
    pub id: Option<Id>,
    /// Take the proposal although it is UNVERIFIED
    #[arg(long)]
    pub unverified: bool,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Debug, Args)]
pub struct ReviseArgs {
    /// What should be different, after the proposal's ID if several wait
    #[arg(required = true)]
    pub feedback: Vec<String>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Debug, Args)]
pub struct RejectArgs {
    /// What to drop [default: the only proposal or plan that waits]
    pub id: Option<Id>,
}

#[derive(Debug, Args)]
pub struct ResumeArgs {
    /// The run [default: the newest unfinished one]
    pub id: Option<Id>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Debug, Args)]
pub struct StatusArgs {
    /// The proposal, plan or run to show in full [default: list them all]
    pub id: Option<Id>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Debug, Args)]
pub struct MemoryArgs {
    #[command(subcommand)]
    pub action: Option<MemoryAction>,
    /// How to print the result
    #[arg(long, global = true, default_value = "text")]
    pub format: Format,
}

#[derive(Debug, Subcommand)]
pub enum MemoryAction {
    /// List the entries, newest first (the default)
    List,
    /// Keep a rule for later reviews and changes
    Add {
        /// The rule, in a sentence
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Replace an entry with a rule
    Edit {
        /// The entry's id, as `memory list` shows it
        id: MemoryId,
        /// The rule, in a sentence
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Drop an entry
    Forget {
        /// The entry's id, as `memory list` shows it
        id: MemoryId,
    },
}

#[derive(Debug, Args)]
pub struct ApplyArgs {
    /// The advice, as `advise` lists it. To take a proposal, use `approve`
    #[arg(value_parser = advice_id)]
    pub id: AdviceId,
    #[command(flatten)]
    pub output: Output,
}

fn advice_id(text: &str) -> Result<AdviceId, String> {
    text.parse().map_err(|error| match text.parse() {
        Ok(Id::Gate(id)) => format!("that names a proposal; run `atlasbot approve {id}`"),
        _ => format!("{error}; `atlasbot advise` lists the advice"),
    })
}

#[derive(Debug, Args)]
pub struct AuditArgs {
    /// A receipt, as `--format json` prints it
    #[arg(value_name = "RECEIPT.json", value_hint = ValueHint::FilePath)]
    pub receipt: PathBuf,
    /// Run the tests and static checks again, in a clone that has the receipt's commits
    #[arg(long)]
    pub rerun: bool,
}

#[derive(Debug, Args)]
pub struct EvalArgs {
    /// A folder of cases, or one case: a folder with `case.toml`, `base/` and `change/`
    #[arg(value_hint = ValueHint::DirPath)]
    pub dir: PathBuf,
    #[command(flatten)]
    pub history: HistoryArgs,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Debug, Args)]
pub struct HistoryArgs {
    /// Build cases in DIR, which must be new or empty, from this repository's past bugs. No model is called
    #[arg(long)]
    pub from_history: bool,
    /// How many commits of the first-parent history to look through for fixes
    #[arg(long, value_name = "N", default_value_t = 300, requires = "from_history", value_parser = value_parser!(u32).range(1..))]
    pub last: u32,
    /// How many changes with a bug to build cases from. As many clean ones are added
    #[arg(long, value_name = "N", default_value_t = 20, requires = "from_history", value_parser = value_parser!(u32).range(1..))]
    pub bugs: u32,
    /// How long the building may take. The cases that are built by then are kept
    #[arg(long, value_name = "N", default_value_t = 30, requires = "from_history", value_parser = value_parser!(u32).range(1..))]
    pub minutes: u32,
}

#[derive(Debug, Clone, Copy, Args)]
pub struct Output {
    /// How to print the result
    #[arg(long, default_value = "text")]
    pub format: Format,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ReviewFormat {
    Text,
    Json,
    Sarif,
}

/// Names something that `atlasbot status` lists.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Id {
    /// A proposal or a plan.
    Gate(ProposalId),
    Run(RunId),
}

/// A proposal can also be named by its full commit id, which is how a receipt gives it.
impl FromStr for Id {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        let commit = text.parse::<Sha>().map(|candidate| Self::Gate(ProposalId::of(&candidate)));
        commit.or_else(|_| text.parse().map(Self::Run)).or_else(|_| text.parse().map(Self::Gate))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gate(id) => id.fmt(f),
            Self::Run(id) => id.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fix_that_only_a_pull_request_has_names_the_comment() {
        let error = Cli::try_parse_from(["atlasbot", "fix", "ci"]).unwrap_err().to_string();
        assert!(error.contains("comment `/atlasbot fix ci`"), "{error}");
    }
}
