//! Turns a sweep's findings into an order for the coders.

use anyhow::Result;

use super::context::Swept;
use crate::{
    domain::{
        evidence::trial::Attempt, finding::Finding, id::Sha, kind::Kind, request::Request,
        weave::plan::MAX_NODES,
    },
    pipeline::{
        order::{AtlasOrder, Coders},
        run::Run,
    },
};

/// The order to fix `findings`, which come worst first. Several go to a weave, as many as it has
/// room for. The words are fixed, because a finding's own must reach the coder only as data.
pub fn order_to_fix(base: Sha, mut findings: Vec<Finding>) -> AtlasOrder {
    findings.truncate(MAX_NODES);
    let (coders, text) = match findings.len() {
        1 => (Coders::One, "Fix the bug that the sweep found"),
        _ => (Coders::Several, "Fix the bugs that the sweep found"),
    };
    let criteria = vec![text.to_owned()];
    let request = Request { criteria, kind: Kind::Bugfix, ..Request::describing(text) };
    AtlasOrder { coders, targets: findings, ..AtlasOrder::new(base, request) }
}

/// Leaves out of `order` the findings of a sweep whose reproducers pass by now, since the branch may
/// have moved since that sweep. Returns `None` if no work is left.
pub fn without_fixed(run: &Run, order: &AtlasOrder) -> Result<Option<AtlasOrder>> {
    if order.targets.iter().all(|finding| finding.upheld.is_none()) {
        return Ok(Some(order.clone()));
    }
    let swept = Swept { run, head: &order.base, request: &order.request };
    let is_open = |finding: &Finding| -> Result<bool> {
        let file = swept.whole(finding.path.as_deref())?;
        for test in finding.proofs() {
            if run.floor.attempt(&swept.change(&file), swept.head, test)? != Attempt::Passed {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let targets = run.ledger.once("findings that are still open", || {
        run.report_step("running the findings' reproducers");
        let mut open = Vec::new();
        for finding in &order.targets {
            open.extend(is_open(finding)?.then(|| finding.clone()));
            run.check_cancelled()?;
        }
        Ok(open)
    })?;
    Ok((!targets.is_empty()).then(|| AtlasOrder { targets, ..order.clone() }))
}
