//! INTEGRATE and REPAIR: combines the verified nodes, and runs the whole gate on the result.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{
    AtlasOrder, Note, Run,
    atlas::Assignment,
    coder::{Coder, Pass},
    examine::History,
    nodes::Woven,
    refine::badness,
};
use crate::domain::{
    finding::Finding,
    receipt::Receipt,
    request::Request,
    stage::Stage,
    weave::{outcome, plan::Plan},
};

impl Run {
    pub(super) fn integrate(
        &self,
        assignment: Assignment,
        plan: &Plan,
        woven: Woven,
    ) -> Result<Receipt> {
        let order = &AtlasOrder {
            background: background(assignment.order, plan),
            ..assignment.order.clone()
        };
        let alone = woven
            .verified
            .iter()
            .map(|(&node, receipt)| (plan.nodes()[node].id.as_str(), &receipt.evidence));
        let alone: Vec<_> = alone.collect();
        let collisions = self.collisions(plan, &woven)?;
        let with_seams = |mut receipt: Receipt| {
            receipt.findings.extend(outcome::differential(&alone, &receipt.evidence));
            receipt.findings.extend_from_slice(&collisions);
            receipt.conclude()
        };

        let draft = self.journal.once("combination", || self.combine(order, &woven))?;
        if draft.candidate.is_none() {
            return Ok(draft);
        }
        let history = History { background: &order.background, ..History::default() };
        let combined =
            with_seams(self.journal.once("integration", || self.examine(draft, &history))?);
        let work: Vec<Finding> = combined.blocking().cloned().collect();
        // With a node left out, what fails may be just what that node was to do.
        if work.is_empty() || woven.verified.len() < plan.nodes().len() {
            return Ok(combined);
        }

        self.enter(Stage::Repair)?;
        let tip = combined.examined();
        let text = format!("Make the combined parts work together\n\n{}", order.request.text);
        let repair = AtlasOrder {
            base: tip.clone(),
            request: Request { text, ..order.request.clone() },
            ..order.clone()
        };
        let Pass { commit, account } =
            Coder::new(self, Assignment { order: &repair, ..assignment })?.code(&work)?;
        if commit.is_none() {
            return Ok(combined);
        }
        let repaired = with_seams(self.judge(Pass { commit, account }, order, Some(&combined))?);
        let summary = [&combined.summary, &repaired.summary].into_iter().flatten().cloned();
        let summary = Some(summary.collect::<Vec<_>>().join("\n\n"));
        Ok(if badness(&repaired) < badness(&combined) {
            Receipt { summary, ..repaired }
        } else {
            combined
        })
    }

    /// A draft receipt for one commit per verified node, in the plan's order.
    fn combine(&self, order: &AtlasOrder, woven: &Woven) -> Result<Receipt> {
        let mut receipt = Receipt { nodes: woven.reports.clone(), ..self.draft_for(order) };
        let mut summaries = Vec::new();
        for (&node, part) in &woven.verified {
            let (tip, id) = (receipt.examined(), &woven.reports[node].node.id);
            let message =
                format!("{}\nAtlasbot-Node: {id}", self.commit_message(&part.request, &[]));
            let commit = self.repo().recommit(&self.lay(part, tip)?, tip, &message)?;
            summaries.extend(part.summary.iter().map(|summary| format!("{id}: {summary}")));
            receipt.nodes[node].commit = Some(commit.clone());
            receipt.candidate = Some(commit);
        }
        receipt.summary = (!summaries.is_empty()).then(|| summaries.join("\n\n"));
        Ok(receipt)
    }

    /// The files that two nodes really touched, neither starting from the other's result.
    fn collisions(&self, plan: &Plan, woven: &Woven) -> Result<Vec<Finding>> {
        let (mut last_touched_by, mut findings) = (BTreeMap::new(), Vec::new());
        for (&node, part) in &woven.verified {
            let ancestors = plan.ancestors(node);
            for path in self.repo().diff(&part.base, part.examined())?.paths() {
                let other = last_touched_by.insert(path.to_owned(), node);
                if let Some(other) = other.filter(|other| !ancestors.contains(other)) {
                    let ids = [other, node].map(|node| plan.nodes()[node].id.as_str());
                    findings.push(outcome::collision(path, ids));
                }
            }
        }
        Ok(findings)
    }
}

/// The order's background, and who was to do what, by which the seams are known.
fn background(order: &AtlasOrder, plan: &Plan) -> Vec<Note> {
    let parts = plan.nodes().iter().map(|node| {
        Note::new(format!("part {}, in {}", node.id, node.scope.join(" ")), &node.intent)
    });
    order.background.iter().cloned().chain(parts).collect()
}
