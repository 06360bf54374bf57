//! Comments about a run that is in progress, or that has paused for a maintainer.

use super::{Links, Markdown, markdown::md, section, short_list};
use crate::{
    domain::{
        conversation::refusal::Waiting,
        id::ProposalId,
        outline::Outline,
        request::Request,
        stage::Stage,
        weave::outcome::{NodeReport, State},
    },
    render::terminal::progress::activity,
};

const MAX_NODES_SHOWN: usize = 50;

/// What the progress comment shows.
#[derive(Debug, Clone, PartialEq)]
pub struct ProgressView {
    pub phase: Phase,
    /// The nodes of a weave. This is empty when there is a single coder.
    pub nodes: Vec<NodeReport>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    In(Stage),
    /// The run has ended. Its result goes in a new comment, since an edit notifies nobody.
    Ended,
    /// The run was cancelled, or stopped by an error.
    Stopped,
}

impl ProgressView {
    pub fn text(&self, links: &Links, workflow_run: Option<u64>) -> Markdown {
        let log = workflow_run.map(|run| Markdown::link(&md!("Log"), &links.workflow_run_url(run)));
        let line = |text: Markdown| Markdown::join([text].into_iter().chain(log.clone()), " · ");
        let graph = graph(&self.nodes);
        match self.phase {
            Phase::In(stage) => {
                let doing = activity(stage).map(|text| md!(" {}.", Markdown::text(text)));
                let headline = md!(
                    "**⏳ Working.**{} Nothing is pushed without approval.",
                    doing.unwrap_or_default()
                );
                Markdown::blocks([
                    line(md!("{} To stop, comment {}.", headline, links.command("cancel"))),
                    graph,
                ])
            }
            Phase::Ended => Markdown::blocks([
                md!("<sub>{}</sub>", line(md!("The run has ended; see below."))),
                Markdown::fold(&md!("Plan"), &graph),
            ]),
            Phase::Stopped => {
                Markdown::blocks([line(md!("**Stopped.** Nothing was pushed.")), graph])
            }
        }
    }
}

/// Asks for the test command, which is the only question of the CLARIFY stage.
pub fn question(links: &Links) -> Markdown {
    md!(
        "**Which command runs the tests?** None was found, and a change cannot be verified without \
         one.\n\nComment {} to continue. To avoid this question, set `verify.command` in \
         `.github/atlasbot.toml`.",
        links.command("verify_cmd: <command>")
    )
}

/// Shows a plan that waits for approval.
pub fn plan(links: &Links, id: &ProposalId, request: &Request, outline: &Outline) -> Markdown {
    let approval = links.approval(&Waiting { id: id.clone(), verified: true });
    let nodes: Vec<_> = outline.nodes.iter().map(NodeReport::waiting).collect();
    let codes = |items: &[String]| short_list(items.iter().map(|item| Markdown::code(item)), 20);
    let criteria = request.criteria.iter().filter(|criterion| **criterion != request.text);
    let criteria: Vec<_> = criteria.map(|criterion| Markdown::text(criterion)).collect();
    Markdown::blocks([
        md!("**Plan `{}` waits for approval.** No code has been written.", id),
        md!("{} · {} · {}", approval, links.command("revise <feedback>"), links.command("reject")),
        md!("Request: {}", Markdown::text(request.title())),
        section(md!("Criteria:"), short_list(criteria.into_iter(), 20)),
        section(md!("Must pass these commands:"), codes(&outline.commands)),
        section(md!("Likely files to change:"), codes(&outline.files)),
        graph(&nodes),
        table(&nodes),
    ])
}

pub fn plan_withdrawn(id: &ProposalId) -> Markdown {
    md!("**Run `{}` is dropped.** No code was written.", id)
}

pub fn cancelled(links: &Links) -> Markdown {
    md!(
        "**Cancelled.** The reviews and commands that were running or queued here are stopped. To \
         continue a change, comment {}.",
        links.command("resume")
    )
}

/// Tells the reader to cancel on GitHub. One job cannot stop another without `actions: write`,
/// which our workflow does not ask for.
pub fn cancel_on_github(links: &Links, workflow_runs: &[u64]) -> Markdown {
    let link =
        |run: &u64| Markdown::link(&md!("workflow run {}", run), &links.workflow_run_url(*run));
    if workflow_runs.is_empty() {
        let all = Markdown::link(&md!("the workflow runs"), &format!("{}/actions", links.url));
        return md!(
            "**No change is being written here, so there is none to cancel.** To cancel a review, \
             find it in {}.",
            all
        );
    }
    md!(
        "**Press “Cancel workflow” on {}.** The Action cannot stop another run itself.",
        Markdown::join(workflow_runs.iter().map(link), " and ")
    )
}

/// A table of each node's task and state.
pub(super) fn table(nodes: &[NodeReport]) -> Markdown {
    let row = |report: &NodeReport| {
        let node = &report.node;
        let scope =
            Markdown::join(node.scope.iter().take(5).map(|path| Markdown::code(path)), ", ");
        let name = md!("{} {}", symbol(report.state), Markdown::code(&node.id));
        [name, Markdown::join([Markdown::text(&node.intent), scope], " · ")]
    };
    Markdown::table([md!("Part"), md!("Task")], nodes.iter().take(MAX_NODES_SHOWN).map(row))
}

fn graph(nodes: &[NodeReport]) -> Markdown {
    let nodes = &nodes[..nodes.len().min(MAX_NODES_SHOWN)];
    let label = |report: &NodeReport| {
        format!("{} {}: {}", symbol(report.state), report.node.id, report.state)
    };
    let position = |id: &String| nodes.iter().position(|report| report.node.id == *id);
    let edges = nodes.iter().enumerate().flat_map(|(to, report)| {
        report.node.deps.iter().filter_map(position).map(move |from| (from, to))
    });
    Markdown::graph(nodes.iter().map(label), edges)
}

fn symbol(state: State) -> Markdown {
    match state {
        State::Waiting => md!("⚪"),
        State::Running => md!("⏳"),
        State::Verified => md!("✅"),
        State::Blocked => md!("❌"),
        State::Skipped => md!("➖"),
    }
}
