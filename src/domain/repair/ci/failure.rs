//! What CI said about one failure, and why `fix ci` may have nothing to start from.

use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::{ci::CiState, text::pattern};

/// How GitHub says that a job lost its machine. Its own lines begin with these words.
static RUNNER_LOST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?imx) ^(\.github(:\d+)?:\ )? (error:\ )? (
            the\ runner\ has\ received\ a\ shutdown\ signal
          | the\ ((self-)?hosted\ )?runner\b.*\ (lost\ communication|encountered\ an\ error)
          | the\ job\ was\ not\ (acquired|started)
          | github\ actions\ has\ encountered\ an\ internal\ error
          | failed\ to\ (download\ action|resolve\ action\ download) )",
    )
});

static NETWORK_FAILED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) could\ ?n.t\ resolve\ host | failure\ in\ name\ resolution | network\ is\ unreachable
        | \b(ECONNRESET|ETIMEDOUT|EAI_AGAIN|ENOTFOUND)\b | TLS\ handshake\ timeout | rate\ limit\ exceeded
        | \b(502\ Bad\ Gateway|503\ Service|504\ Gateway|429\ Too\ Many) | cannot\ connect\ to\ the\ docker",
    )
});

/// The steps that a runner adds before the workflow's own.
const RUNNER_STEPS: [&str; 3] = ["Set up job", "Set up runner", "Initialize containers"];

/// One failed step of a job, or a failed check that has no steps. All of its text is untrusted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CiFailure {
    pub check: String,
    /// Whether it is a job of GitHub Actions.
    pub is_job: bool,
    /// The path of the job's workflow, where GitHub told it.
    pub workflow: Option<String>,
    /// The name of the step that failed.
    pub step: Option<String>,
    /// The check's own title and summary.
    pub output: String,
    /// Each as `path:line: message`.
    pub annotations: Vec<String>,
    /// The part of the job's log that explains the failure.
    pub log: String,
    pub missing_log: Option<MissingLog>,
    /// How the same check stands on the tip of the target branch.
    pub on_target: Option<CiState>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MissingLog {
    /// The token lacks `actions: read`.
    Forbidden,
    Expired,
    Absent,
}

/// Why `fix ci` starts no run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NoCiRepair {
    NothingFails,
    /// Nothing has failed so far, and these checks have not ended.
    Running(Vec<String>),
    /// These checks were cancelled or could not start, and none failed.
    Interrupted(Vec<String>),
    /// GitHub would not list the checks, for this reason.
    Unreadable(String),
    NoLog {
        check: String,
        why: MissingLog,
    },
}

impl CiFailure {
    /// Everything that CI said, as one text.
    pub fn report(&self) -> String {
        let parts = [&self.output, &self.annotations.join("\n"), &self.log];
        Vec::from_iter(parts.map(|part| part.trim()).into_iter().filter(|it| !it.is_empty()))
            .join("\n\n")
    }

    /// Why there is too little to start from, if there is.
    pub fn lack(&self) -> Option<MissingLog> {
        let is_told = !self.report().is_empty() || self.step.is_some();
        self.missing_log.filter(|why| *why != MissingLog::Absent || !is_told)
    }

    /// Whether the job's machine failed, so that its steps say nothing about the code.
    pub fn lost_its_runner(&self) -> bool {
        self.step.as_deref().is_some_and(|step| RUNNER_STEPS.contains(&step))
            || RUNNER_LOST.is_match(&self.report())
    }

    /// Whether an annotation points into the code. A runner files its own under `.github`.
    pub fn points_at_code(&self) -> bool {
        self.annotations.iter().any(|annotation| !annotation.starts_with(".github"))
    }
}

/// Whether `output` says that another machine could not be reached.
pub fn blames_the_network(output: &str) -> bool {
    NETWORK_FAILED.is_match(output)
}
