//! The SCHEDULE stage, which runs a plan's nodes on threads when the [`Schedule`] allows it.

use std::{
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::{
    agent::Note,
    domain::{
        diff::Diff,
        finding::Finding,
        id::Sha,
        progress::Progress,
        request::Request,
        scope::Paths,
        stage::Stage,
        verdict::Status,
        weave::{
            outcome::NodeReport,
            plan::Plan,
            schedule::{Attempt, Schedule},
        },
    },
    git::{Edit, Repo},
    pipeline::{
        assess::AssessedWork,
        coding::{Assignment, Coder, badness, refine, triage},
        order::AtlasOrder,
        run::{Cancelled, Run},
    },
    sandbox,
};

/// The memory that one more node is assumed to need for its builds and tests.
const NODE_MEMORY: u64 = 1 << 30;

/// The most findings and gaps that a diagnosis names.
const CAUSES_NAMED: usize = 3;

/// What became of all the nodes.
pub struct NodeResults {
    pub reports: Vec<NodeReport>,
    /// The result of each verified node, by its index in the plan.
    pub verified: BTreeMap<usize, Draft>,
}

/// One coder's result for a node. Like [`AssessedWork`], it can be read from a stored receipt.
#[derive(Serialize, Deserialize)]
pub struct Draft {
    /// The commit that the coder started from, which has the work of the node's dependencies.
    pub base: Sha,
    pub request: Request,
    pub passes: u32,
    #[serde(flatten)]
    pub result: AssessedWork,
}

/// An attempt's best draft, or the reason why it has none.
type AttemptResult = Result<Draft, String>;

/// When a running attempt must end, and the means to stop it.
struct Deadline {
    at: Instant,
    cancel: CancellationToken,
}

pub fn run_all(run: &Run, assignment: Assignment, plan: &Plan, drafts: u32) -> Result<NodeResults> {
    let mut schedule = Schedule::new(plan, run.policy.limits.pool, drafts);
    let reports = plan.nodes().iter().map(NodeReport::waiting).collect();
    let mut results = NodeResults { reports, verified: BTreeMap::new() };
    let time_allowed = Duration::from_secs(run.policy.weave.lease_seconds.into());
    let (sender, finished) = mpsc::channel();
    let all_nodes = run.start.cancel.child_token();

    thread::scope(|scope| {
        // If this thread returns early, the nodes are cancelled so that the scope can end.
        let _stop = all_nodes.clone().drop_guard();
        let mut running = BTreeMap::new();
        loop {
            while let Some(attempt) = schedule.start(nodes_that_fit(schedule.running())) {
                let order = node_order(run.repo(), assignment.order, plan, &results, attempt.node)?;
                let (sender, cancel) = (sender.clone(), all_nodes.child_token());
                let at = Instant::now() + time_allowed;
                running.insert(attempt.node, Deadline { at, cancel: cancel.clone() });
                let (id, span) = (&plan.nodes()[attempt.node].id, tracing::Span::current());
                scope.spawn(move || {
                    let assignment = Assignment { order: &order, ..assignment };
                    let result =
                        span.in_scope(|| best_draft(run, assignment, id, attempt, &cancel));
                    _ = sender.send((attempt.node, result));
                });
            }
            for (node, report) in results.reports.iter_mut().enumerate() {
                (report.state, report.attempts) = schedule.state_of(node);
            }
            run.report(Progress::Nodes(results.reports.clone()));
            if running.is_empty() {
                return Ok(results);
            }

            let (node, result) = next_to_finish(&finished, &running);
            running.remove(&node);
            match results.record(node, result?) {
                Status::Verified => schedule.succeed(node),
                Status::Unverified => schedule.fail(node),
            }
        }
    })
}

/// The order for one node, which starts from the results of the node's dependencies.
fn node_order(
    repo: &Repo,
    whole: &AtlasOrder,
    plan: &Plan,
    results: &NodeResults,
    node: usize,
) -> Result<AtlasOrder> {
    let mut start = whole.base.clone();
    for ancestor in plan.ancestors(node) {
        start = results.verified[&ancestor].apply(repo, &start)?;
    }
    let request = Note::new("the whole request, of which others do the rest", &whole.request.text);
    let failure = results.reports[node].diagnosis.as_ref();
    let failure = failure.map(|why| Note::new("why the first attempt failed", why));
    let background = [request].into_iter().chain(failure).chain(whole.background.clone()).collect();
    let mut request = plan.request_of(node, &whole.request)?;
    let is_its_own = |target: &&Finding| plan.node_for(target) == Some(node);
    let targets = Vec::from_iter(whole.targets.iter().filter(is_its_own).cloned());
    // The reproducers become the node's tests, wherever the planner expected those to be.
    let tests = targets.iter().flat_map(Finding::proofs).map(|test| &test.path);
    request.scope = Paths::new(request.scope.patterns().iter().chain(tests))?;
    Ok(AtlasOrder { background, targets, ..AtlasOrder::new(start, request) })
}

/// Makes one attempt at a node. An error or a panic in it fails the attempt, but not the weave.
fn best_draft(
    weave: &Run,
    assignment: Assignment,
    id: &str,
    attempt: Attempt,
    cancel: &CancellationToken,
) -> Result<AttemptResult> {
    let make_draft = |draft| {
        let lane = match attempt.drafts {
            1 => format!("{id}, attempt {}", attempt.number),
            _ => format!("{id}, attempt {}, draft {draft}", attempt.number),
        };
        let run = weave.for_node(id, lane, cancel.clone());
        run.ledger.once("result", || {
            let result = catch_unwind(AssertUnwindSafe(|| write_draft(&run, assignment)));
            let result = result.unwrap_or_else(|_| Err(anyhow!("it crashed")));
            weave.check_cancelled()?;
            Ok(result.map_err(|error| match error.is::<Cancelled>() {
                true => "it ran out of time (`weave.lease_seconds`)".to_owned(),
                false => weave.engine.scrub(&format!("{error:#}")),
            }))
        })
    };
    let drafts = (1..=attempt.drafts).map(make_draft).collect::<Result<Vec<AttemptResult>>>()?;
    let rank = |Draft { result, request, .. }: &Draft| {
        let size = result.assessment.stats;
        (badness(result, request), size.added + size.removed)
    };
    let best = drafts.into_iter().min_by_key(|draft| draft.as_ref().map(rank).map_err(drop));
    Ok(best.expect("an attempt has a draft"))
}

/// Takes a node through the stages of an atlas run, but makes no receipt.
fn write_draft(run: &Run, assignment: Assignment) -> Result<Draft> {
    let order = assignment.order;
    run.enter(Stage::IntentCaptured)?;
    let assignment = Assignment { triage: &triage(run, order)?, ..assignment };
    run.enter(Stage::Grounded)?;
    let result = refine(run, assignment, &Coder::new(run, assignment)?.after_scouting()?)?;
    run.enter(Stage::Output)?;
    let passes = run.ledger.stages().refine_passes();
    Ok(Draft { base: order.base.clone(), request: order.request.clone(), passes, result })
}

/// Waits for an attempt to end, and meanwhile cancels those that reach their deadlines.
fn next_to_finish<T>(finished: &mpsc::Receiver<T>, running: &BTreeMap<usize, Deadline>) -> T {
    loop {
        let pending = running.values().filter(|deadline| !deadline.cancel.is_cancelled());
        let first = pending.min_by_key(|deadline| deadline.at);
        let wait =
            first.map_or(Duration::MAX, |it| it.at.saturating_duration_since(Instant::now()));
        match finished.recv_timeout(wait) {
            Ok(ended) => return ended,
            Err(_) => first.iter().for_each(|deadline| deadline.cancel.cancel()),
        }
    }
}

/// How many nodes fit in memory at once. The `running` ones are counted against the free memory
/// too, since one that has only just started has yet to take its share.
fn nodes_that_fit(running: usize) -> usize {
    let fit = sandbox::available_memory().map(|bytes| (bytes / NODE_MEMORY) as usize);
    fit.map_or(usize::MAX, |fit| fit.max(running))
}

impl NodeResults {
    /// Records how an attempt at `node` ended, and returns its status.
    fn record(&mut self, node: usize, result: AttemptResult) -> Status {
        let passes = result.as_ref().map_or(0, |draft| draft.passes);
        let (status, diagnosis) = match result {
            Ok(draft) if draft.result.assessment.verdict().status() == Status::Verified => {
                self.verified.insert(node, draft);
                (Status::Verified, None)
            }
            Ok(draft) => (Status::Unverified, Some(draft.diagnosis())),
            Err(why) => (Status::Unverified, Some(why)),
        };
        let report = &mut self.reports[node];
        (report.status, report.passes, report.diagnosis) = (Some(status), passes, diagnosis);
        status
    }
}

impl Draft {
    pub fn diff(&self, repo: &Repo) -> Result<Diff> {
        repo.diff(&self.base, self.commit())
    }

    /// Makes a temporary commit on `onto`, with this draft's version of each file that it changed.
    pub fn apply(&self, repo: &Repo, onto: &Sha) -> Result<Sha> {
        let take = |path: &str| Edit::Take { path: path.to_owned(), from: self.commit().clone() };
        repo.compose(onto, &Vec::from_iter(self.diff(repo)?.paths().map(take)))
    }

    fn commit(&self) -> &Sha {
        self.result.work.commit(&self.base)
    }

    fn diagnosis(&self) -> String {
        let assessment = &self.result.assessment;
        let gaps = assessment.gaps.iter().map(|gap| gap.0.as_str());
        let causes = gaps.chain(assessment.blocking().map(|finding| finding.title.as_str()));
        Vec::from_iter(causes.take(CAUSES_NAMED)).join("; ")
    }
}
