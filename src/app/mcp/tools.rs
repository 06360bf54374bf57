//! The four tools: what they take, what they do, and what they answer.

use anyhow::{Context, Result};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    app::local::{Local, outline},
    domain::{
        id::ProposalId,
        receipt::{Receipt, RunKind},
        text::one_line,
    },
    gate::RunEnd,
    pipeline::Paused,
    render::terminal::{self, Style, plan, proposal},
};

pub enum Call {
    Review(ReviewInput),
    Implement(RunKind, ImplementInput),
    Status(StatusInput),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewInput {
    /// The branch or commit to compare HEAD with. By default, the default branch.
    base: Option<String>,
    /// The test command. By default it is taken from the settings, or discovered.
    verify_cmd: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImplementInput {
    /// What should change. It may end with the fields `verify_cmd:` (the command that must pass), `success:`
    /// (criteria, separated by `;`), `scope:` (the paths that may change), `kind:` and `rewrite_tests:`.
    request: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatusInput {
    /// The proposal to show, with its diff and evidence. Without it, all that wait are listed.
    id: Option<String>,
}

/// A tool's answer, as text for a model and as data for a program.
pub struct Report {
    pub text: String,
    pub data: Value,
}

pub fn catalogue() -> Vec<Tool> {
    fn tool<Input: JsonSchema + 'static>(
        name: &'static str,
        description: &'static str,
        hints: ToolAnnotations,
    ) -> Tool {
        Tool::new(name, description, JsonObject::new()).with_input_schema::<Input>().annotate(hints)
    }
    let runs = || ToolAnnotations::new().destructive(false);
    vec![
        tool::<ReviewInput>(
            "review",
            "Review the commits on this branch: run the tests in a sandbox, then the critics. Gives VERIFIED or UNVERIFIED, with findings.",
            runs(),
        ),
        tool::<ImplementInput>(
            "atlas",
            "Have one change implemented and verified. It can take minutes. The result is a proposal that waits for the user.",
            runs(),
        ),
        tool::<ImplementInput>(
            "weave",
            "Like `atlas`, for a large change that several coders can share.",
            runs(),
        ),
        tool::<StatusInput>(
            "status",
            "List the proposals that wait, or show one.",
            ToolAnnotations::new().read_only(true),
        ),
    ]
}

impl Call {
    /// Parses a call. Returns `None` if there is no such tool.
    pub fn read(name: &str, arguments: JsonObject) -> Option<Result<Self>> {
        fn input<T: DeserializeOwned>(arguments: JsonObject) -> Result<T> {
            serde_json::from_value(arguments.into()).context("the arguments do not fit the tool")
        }
        Some(match name {
            "review" => input(arguments).map(Self::Review),
            "atlas" => input(arguments).map(|input| Self::Implement(RunKind::Atlas, input)),
            "weave" => input(arguments).map(|input| Self::Implement(RunKind::Weave, input)),
            "status" => input(arguments).map(Self::Status),
            _ => return None,
        })
    }

    pub fn perform(self, local: &Local) -> Result<Report> {
        match self {
            Self::Review(ReviewInput { base, verify_cmd }) => {
                report(local, &local.reviewed(base.as_deref(), verify_cmd, false)?)
            }
            Self::Implement(kind, ImplementInput { request }) => {
                match local.proposed(kind, &request)? {
                    RunEnd::Finished { receipt, .. } => report(local, &receipt),
                    RunEnd::Paused(paused) => Ok(planned(&paused)),
                }
            }
            Self::Status(StatusInput { id: Some(id) }) => {
                let unknown = || format!("no proposal {id} waits; call `status` with no id");
                report(local, &local.proposal(&id.parse()?)?.with_context(unknown)?.receipt)
            }
            Self::Status(StatusInput { id: None }) => waiting(local),
        }
    }
}

/// Reports a run. The whole receipt would crowd an agent's context, so the data holds only what the
/// agent can act on.
fn report(local: &Local, receipt: &Receipt) -> Result<Report> {
    let mut sections = vec![terminal::report(Style::Plain, receipt)];
    let mut notes = Vec::new();
    if !local.repo.is_clean()? {
        notes.push("Uncommitted changes were left out; commit them to include them.".to_owned());
    }
    let id = receipt.candidate.as_ref().map(ProposalId::of);
    if let Some(id) = &id
        && let Some(waiting) = local.proposal(id)?
    {
        sections.push(proposal::diff(
            Style::Plain,
            &local.repo.diff(&waiting.head, &waiting.candidate)?,
        ));
        notes.push(format!(
            "Nothing has changed on the branch. To take it, the user runs `{}`.",
            proposal::approval(&waiting)
        ));
    }
    let data = json!({
        "run": receipt.run,
        "status": receipt.status,
        "proposal": id,
        "candidate": receipt.candidate,
        "findings": receipt.findings,
        "gaps": receipt.gaps,
        "left_out": receipt.left_out,
        "notes": notes,
    });
    sections.extend(notes);
    Ok(Report { text: sections.join("\n"), data })
}

/// Under `gates.plan` a run stops before its coder, and only the user can let it go on.
fn planned(paused: &Paused) -> Report {
    let (id, outline) = (paused.id(), outline(paused));
    let note = format!("The plan waits for the user, who runs `atlasbot approve {id}`.");
    let plan = plan::outline(Style::Plain, &id, &paused.order.request, &outline);
    let data = json!({"status": "PLANNED", "id": id, "plan": outline, "notes": [note]});
    Report { text: format!("{plan}\n{note}"), data }
}

fn waiting(local: &Local) -> Result<Report> {
    let (mut text, mut data) = (String::new(), Vec::new());
    for proposal in local.proposals()? {
        let (id, Receipt { status, request, .. }) = (proposal.id(), proposal.receipt);
        text += &format!("{id} {status} {}\n", one_line(&request.text));
        data.push(json!({"id": id, "status": status, "request": request.text}));
    }
    if data.is_empty() {
        text += "No proposal waits.";
    }
    Ok(Report { text, data: json!({"proposals": data}) })
}
