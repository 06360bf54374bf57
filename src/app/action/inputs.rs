//! What the runner tells a step: its inputs, the event and the repository.

use std::fs;

use anyhow::{Context as _, Result, bail};
use serde_json::Value;

use crate::{
    app::{context::AppContext, settings::Variables},
    bot::{Step, StepCommand, Trigger},
    github::{Api, Client, Event, Number},
};

/// Inputs that are settings under another name.
const SETTING_INPUTS: [(&str, &str); 4] = [
    ("api-key", "ATLASBOT_MODEL__API_KEY"),
    ("provider", "ATLASBOT_MODEL__PROVIDER"),
    ("model", "ATLASBOT_MODEL__NAME"),
    ("base-url", "ATLASBOT_MODEL__BASE_URL"),
];

const API_URL_SETTING: &str = "ATLASBOT_GITHUB__API_URL";

pub struct Inputs<'a>(pub &'a Variables);

/// Copies the step's inputs and the runner's variables into the variables of the matching settings.
pub fn adopt_as_settings(variables: &mut Variables) {
    let given = variables.clone();
    for (input, setting) in SETTING_INPUTS {
        variables.set(setting, Inputs(&given).get(input).unwrap_or_default());
    }
    variables.set("GITHUB_TOKEN", Inputs(&given).token().unwrap_or_default());
    let api_url = given.get(API_URL_SETTING).or(given.get("GITHUB_API_URL"));
    variables.set(API_URL_SETTING, api_url.unwrap_or_default());
    // The runner empties this folder after each job, even on a self-hosted machine.
    variables.set("XDG_DATA_HOME", given.get("RUNNER_TEMP").unwrap_or_default());
}

impl Inputs<'_> {
    /// The step's command if it has one, or else the event. Returns `None` for an event that we
    /// ignore.
    pub fn trigger(&self) -> Result<Option<Trigger>> {
        // A check may wait on these events, and they name no pull request for a command.
        let event = self.0.get("GITHUB_EVENT_NAME").unwrap_or_default();
        let is_awaited = matches!(
            event,
            "merge_group" | "workflow_run" | "check_run" | "check_suite" | "status"
        ) && self.get("pull-request").is_none();
        let Some(command) = self.command()?.filter(|_| !is_awaited) else {
            let repo = self.0.get("GITHUB_REPOSITORY").and_then(|name| name.parse().ok());
            let event =
                Event::parse_in(repo, self.required("GITHUB_EVENT_NAME")?, &self.payload()?);
            return Ok(event.context("cannot read GITHUB_EVENT_PATH")?.map(Trigger::Event));
        };
        let run = self.0.get("GITHUB_RUN_ID").unwrap_or_default().to_owned();
        let is_sweep = matches!(command, StepCommand::Sweep(_));
        let pull_request = if is_sweep { Number(0) } else { self.pull_request()? };
        Ok(Some(Trigger::Step(Step { command, pull_request, run })))
    }

    pub fn client(&self, context: &AppContext) -> Result<Client> {
        let token =
            self.token().context("there is no token; pass `github-token: ${{ github.token }}`")?;
        let repository =
            self.required("GITHUB_REPOSITORY")?.parse().context("bad GITHUB_REPOSITORY")?;
        let mut api = Api::new(&context.settings.github, context.runtime.clone())?;
        if let (Some(url), None) = (self.0.get("GITHUB_GRAPHQL_URL"), self.0.get(API_URL_SETTING)) {
            api = api.with_graphql_url(url.parse().context("bad GITHUB_GRAPHQL_URL")?);
        }
        Client::with_token(api, &token.into(), repository)
    }

    pub fn workflow_run(&self) -> Option<u64> {
        self.0.get("GITHUB_RUN_ID")?.parse().ok()
    }

    pub fn is_rerun(&self) -> bool {
        self.0.get("GITHUB_RUN_ATTEMPT").is_some_and(|attempt| attempt != "1")
    }

    fn token(&self) -> Option<&str> {
        self.get("github-token").or(self.0.get("GITHUB_TOKEN"))
    }

    fn command(&self) -> Result<Option<StepCommand>> {
        let command = self.get("command").map(str::to_lowercase);
        Ok(match (command.as_deref(), self.get("request")) {
            (None, None) => self.get("pull-request").map(|_| StepCommand::Review),
            (Some("review"), _) => Some(StepCommand::Review),
            (Some("atlas"), Some(request)) => Some(StepCommand::Atlas(request.to_owned())),
            (Some("weave"), Some(request)) => Some(StepCommand::Weave(request.to_owned())),
            (Some("sweep"), paths) => {
                Some(StepCommand::Sweep(paths.unwrap_or_default().to_owned()))
            }
            (Some(command @ ("atlas" | "weave")), None) => {
                bail!("`command: {command}` needs a `request` input; say what should change")
            }
            (None, Some(_)) => bail!("the `request` input needs a command; add `command: atlas`"),
            (Some(other), _) => {
                bail!(
                    "the `command` input is `{other}`; make it `review`, `atlas`, `weave` or `sweep`"
                )
            }
        })
    }

    fn pull_request(&self) -> Result<Number> {
        if let Some(given) = self.get("pull-request") {
            let number = given.trim_start_matches('#').parse().ok().filter(|number| *number > 0);
            return number.map(Number).with_context(|| {
                format!("the `pull-request` input is `{given}`; make it a pull request's number")
            });
        }
        let event: Value =
            serde_json::from_slice(&self.payload()?).context("cannot read GITHUB_EVENT_PATH")?;
        let is_on_pull = event["issue"]["pull_request"].is_object();
        let number = event[if is_on_pull { "issue" } else { "pull_request" }]["number"].as_u64();
        number.map(Number).context("the event names no pull request; set the `pull-request` input")
    }

    /// Reads an input under both of its spellings. The runner keeps hyphens in the variable's name,
    /// but a composite action's shell may not pass such a name on.
    fn get(&self, input: &str) -> Option<&str> {
        let name = format!("INPUT_{}", input.to_uppercase());
        self.0.get(&name).or_else(|| self.0.get(&name.replace('-', "_"))).map(str::trim)
    }

    fn payload(&self) -> Result<Vec<u8>> {
        let path = self.required("GITHUB_EVENT_PATH")?;
        fs::read(path).with_context(|| format!("cannot read GITHUB_EVENT_PATH, {path}"))
    }

    fn required(&self, name: &str) -> Result<&str> {
        self.0.get(name).with_context(|| {
            format!("{name} is not set; run this in a GitHub Actions job, or try `atlasbot review`")
        })
    }
}
