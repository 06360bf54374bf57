//! The INTEGRATE and REPAIR stages, which combine the verified nodes and assess the result.

use std::collections::BTreeMap;

use anyhow::Result;

use super::nodes::{Draft, NodeResults};
use crate::{
    agent::Note,
    domain::{
        finding::Finding,
        id::Sha,
        request::Request,
        stage::Stage,
        weave::{outcome, plan::Plan},
    },
    git::Repo,
    pipeline::{
        assess::{self, AssessedWork, Assessment, History, Work},
        coding::{Assignment, Coder, assess_pass, badness},
        commit_message::commit_message,
        inputs::RunInputs,
        order::AtlasOrder,
        run::Run,
    },
};

/// Returns the combined work. If no node was verified, there is nothing to assess.
pub fn integrate(
    run: &Run,
    assignment: Assignment,
    plan: &Plan,
    results: &NodeResults,
) -> Result<(Work, Option<Assessment>)> {
    let order = &with_plan_in_background(assignment.order, plan);
    let assignment = Assignment { order, ..assignment };
    let message = |Draft { base, request, result, .. }: &Draft| {
        let inputs = RunInputs { base, request, targets: &[], ..assignment.inputs() };
        let account = result.work.summary.as_deref().unwrap_or_default();
        commit_message(run, inputs, result.work.commit(base), account)
    };
    let work =
        run.ledger.once("combination", || combine(run.repo(), &order.base, results, message))?;
    if work.candidate.is_none() {
        return Ok((work, None));
    }

    let collisions = collisions(run.repo(), plan, &results.verified)?;
    let alone =
        Vec::from_iter(results.verified.iter().map(|(&node, draft)| {
            (plan.nodes()[node].id.as_str(), &draft.result.assessment.evidence)
        }));
    let with_conflicts = |AssessedWork { work, assessment }: AssessedWork| {
        let failures = outcome::combination_failures(&alone, &assessment.evidence);
        let assessment = assessment.with_findings(failures.into_iter().chain(collisions.clone()));
        AssessedWork { work, assessment }
    };
    let open = &assess::proven(order.targets.iter());
    let history = History { background: &order.background, open, ..History::default() };
    let assess = || assess::work(run, assignment.inputs(), work, history);
    let mut best = with_conflicts(run.ledger.once("integration", assess)?);

    // If a node is missing, what fails may be just what that node was to do, so nothing is repaired.
    if best.assessment.blocking().next().is_some()
        && results.verified.len() == plan.nodes().len()
        && let Some(repaired) = repair(run, assignment, &best)?.map(with_conflicts)
        && badness(&repaired, &order.request) < badness(&best, &order.request)
    {
        best = repaired;
    }
    Ok((best.work, Some(best.assessment)))
}

/// Gives a coder one pass to fix what blocks the combination. Returns `None` if it edits nothing.
fn repair(
    run: &Run,
    assignment: Assignment,
    combined: &AssessedWork,
) -> Result<Option<AssessedWork>> {
    run.enter(Stage::Repair)?;
    let whole = assignment.order;
    let text = format!("Make the combined parts work together\n\n{}", whole.request.text);
    let order = &AtlasOrder {
        base: combined.work.commit(&whole.base).clone(),
        request: Request { text, ..whole.request.clone() },
        // The parts have taken the place of any proposal under revision.
        revising: None,
        ..whole.clone()
    };
    let blocking = Vec::from_iter(combined.assessment.blocking().cloned());
    let pass = Coder::new(run, Assignment { order, ..assignment })?.code(&blocking)?;
    if pass.commit.is_none() {
        return Ok(None);
    }
    let mut repaired = assess_pass(run, assignment, pass, Some(combined))?;
    let summaries = combined.work.summary.iter().chain(&repaired.work.summary);
    repaired.work.summary = Some(Vec::from_iter(summaries.cloned()).join("\n\n"));
    Ok(Some(repaired))
}

/// Makes one commit for each verified node, in the plan's order.
fn combine(
    repo: &Repo,
    base: &Sha,
    results: &NodeResults,
    message: impl Fn(&Draft) -> Result<String>,
) -> Result<Work> {
    let (mut nodes, mut candidate, mut summaries) = (results.reports.clone(), None, Vec::new());
    for (&node, draft) in &results.verified {
        let (tip, id) = (candidate.as_ref().unwrap_or(base), &results.reports[node].node.id);
        let message = format!("{}\nAtlasbot-Node: {id}", message(draft)?);
        candidate = Some(repo.recommit(&draft.apply(repo, tip)?, tip, &message)?);
        nodes[node].commit.clone_from(&candidate);
        summaries.extend(draft.result.work.summary.iter().map(|text| format!("{id}: {text}")));
    }
    let summary = (!summaries.is_empty()).then(|| summaries.join("\n\n"));
    Ok(Work { candidate, summary, unfinished: None, nodes })
}

/// Reports each file that two nodes changed, when neither started from the other's result.
fn collisions(repo: &Repo, plan: &Plan, verified: &BTreeMap<usize, Draft>) -> Result<Vec<Finding>> {
    let (mut last_changed_by, mut findings) = (BTreeMap::new(), Vec::new());
    for (&node, draft) in verified {
        let ancestors = plan.ancestors(node);
        for path in draft.diff(repo)?.paths() {
            let other = last_changed_by.insert(path.to_owned(), node);
            if let Some(other) = other.filter(|other| !ancestors.contains(other)) {
                let ids = [other, node].map(|node| plan.nodes()[node].id.as_str());
                findings.push(outcome::collision(path, ids));
            }
        }
    }
    Ok(findings)
}

/// Adds what each node was to do, so that the critics and the coder know where the parts meet.
fn with_plan_in_background(order: &AtlasOrder, plan: &Plan) -> AtlasOrder {
    let parts = plan.nodes().iter().map(|node| {
        Note::new(format!("part {}, in {}", node.id, node.scope.join(" ")), &node.intent)
    });
    let background = order.background.iter().cloned().chain(parts).collect();
    AtlasOrder { background, ..order.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        domain::weave::{outcome::NodeReport, plan::Node},
        floor::Examination,
        git::{Edit, testing::Scratch},
    };

    /// A verified draft that writes its node's id to `path`.
    fn draft(repo: &Repo, base: &Sha, id: &str, path: &str) -> Draft {
        let edit = Edit::Write { path: path.into(), content: id.into() };
        let candidate = Some(repo.compose(base, &[edit]).unwrap());
        let work = Work { candidate, summary: Some("Done.".into()), ..Work::default() };
        let result = AssessedWork { work, assessment: Examination::default().into() };
        Draft { base: base.clone(), request: Request::describing(id), passes: 0, result }
    }

    /// A plan of the nodes `a`, `b` and `c`, in which only `c` depends on another, `b`.
    fn plan() -> Plan {
        let node = |id: &str| Node {
            id: id.into(),
            intent: "work".into(),
            scope: vec![id.into()],
            criteria: vec![0],
            deps: Vec::from_iter((id == "c").then(|| "b".into())),
        };
        Plan::check(["a", "b", "c"].map(node).into(), &"do it".parse().unwrap()).unwrap()
    }

    #[test]
    fn each_verified_node_gets_one_commit_on_top_of_the_last() {
        let scratch = Scratch::new();
        let (repo, base) = (&scratch.repo, &scratch.commit(&[("README.md", "")]));
        let results = NodeResults {
            reports: plan().nodes().iter().map(NodeReport::waiting).collect(),
            verified: [(0, draft(repo, base, "a", "a")), (1, draft(repo, base, "b", "b"))].into(),
        };
        let work = combine(repo, base, &results, |draft| Ok(draft.request.text.clone())).unwrap();

        let files = |node: &NodeReport| Some(repo.files(node.commit.as_ref()?).unwrap().join(" "));
        let files = Vec::from_iter(work.nodes.iter().map(files));
        assert_eq!(files, [Some("README.md a".into()), Some("README.md a b".into()), None]);
        assert_eq!(work.candidate, work.nodes[1].commit);
        assert_eq!(work.summary.unwrap(), "a: Done.\n\nb: Done.");
    }

    #[test]
    fn two_nodes_may_change_one_file_only_if_one_depends_on_the_other() {
        let scratch = Scratch::new();
        let (repo, base) = (&scratch.repo, &scratch.commit(&[("README.md", "")]));
        let drafts = ["a", "b", "c"].map(|id| draft(repo, base, id, "shared"));
        let found = collisions(repo, &plan(), &drafts.into_iter().enumerate().collect()).unwrap();
        assert_eq!(found, [outcome::collision("shared", ["a", "b"])]);
    }
}
