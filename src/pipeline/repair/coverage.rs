//! `fix coverage`: an atlas run whose work is what the branch's tests leave unrun or unnoticed.

use anyhow::Result;

use crate::{
    domain::{
        repair::coverage::{Uncoverable, work_in},
        request::Goal,
    },
    pipeline::{order::AtlasOrder, run::Run},
};

const STEP: &str = "lines to cover";

/// The order with that work as its findings to fix. An order with another goal stays as it is.
pub fn with_work(run: &Run, order: &AtlasOrder) -> Result<Result<AtlasOrder, Uncoverable>> {
    if order.request.goal != Some(Goal::Coverage) {
        return Ok(Ok(order.clone()));
    }
    let work = match run.ledger.recall(STEP) {
        Some(work) => Ok(work),
        None => run.floor.hold_before(&order.base, &order.request)?.and_then(|it| work_in(&it)),
    };
    run.check_cancelled()?;
    match work {
        Ok(work) => {
            Ok(Ok(AtlasOrder { targets: run.ledger.once(STEP, || Ok(work))?, ..order.clone() }))
        }
        Err(why) => run.ledger.mark_stopped(true).map(|()| Err(why)),
    }
}
