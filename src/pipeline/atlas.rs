//! The entry point of atlas and weave, with the first stages that they share.

use anyhow::Result;

use super::{
    advice,
    coding::{self, Assignment, capture_intent, triage},
    dispatch::{NoModel, agents_for},
    learn::learn,
    order::{AtlasOrder, Coders},
    outcome::{RunOutcome, finish_without_coding},
    pause::{Wait, pause},
    repair::{ci, conflicts, coverage},
    run::Run,
    setup::set_up,
    sweep,
    weave::weave,
};
use crate::domain::{conversation::refusal::Refusal, kind::Kind, request::Goal, stage::Stage};

/// Carries out an order. A run that was begun before continues with the order in its ledger.
pub fn atlas(run: &Run, order: &AtlasOrder) -> Result<RunOutcome> {
    if let Some(receipt) = run.engine.store().receipt(run.id())? {
        return Ok(receipt.into());
    }
    run.shared.listing.name(&order.kind().to_string(), &order.request.text);
    if order.request.goal == Some(Goal::Setup) {
        return set_up(run, order);
    }
    if let Some(topic) = &order.request.topic {
        return learn(run, order, topic);
    }
    if order.request.goal == Some(Goal::Advice) && order.revising.is_none() {
        return advice::apply(run, order);
    }
    if let Some(target) = &order.request.merge {
        return conflicts::merge(run, order, target);
    }
    if order.request.goal == Some(Goal::Ci) {
        return ci::fix_ci(run, order);
    }
    let agents = match (agents_for(run), run.sandbox_gap()) {
        (Ok(agents), None) => agents,
        (Ok(_) | Err(NoModel::Missing(_)), Some(gap)) => {
            return finish_without_coding(run, order, gap);
        }
        (Err(no_model), _) => return advice::with_no_model(run, order, no_model.reason()),
    };
    let order = &capture_intent(run, order)?;
    if order.request.verify_cmd.is_none() {
        run.enter(Stage::Clarify)?;
    }
    let test_commands = &run.floor.recipe(&order.base, &order.request)?.commands;
    let has_tests = !test_commands.is_empty() || !run.policy.verify.checks.is_empty();
    if !has_tests && order.request.kind != Kind::Docs && order.request.goal != Some(Goal::Advice) {
        return Ok(pause(run, order, Wait::Command)?.into());
    }
    let order = &match coverage::with_work(run, order)? {
        Ok(order) => order,
        Err(why) => return Ok(RunOutcome::Declined(Refusal::Uncoverable(why))),
    };
    let Some(order) = &sweep::without_fixed(run, order)? else {
        run.ledger.mark_stopped(true)?;
        return Ok(RunOutcome::Declined(Refusal::AlreadyFixed));
    };
    let assignment = Assignment { order, agents, test_commands, triage: &triage(run, order)? };
    match order.coders {
        Coders::One => coding::with_one_coder(run, assignment, None),
        Coders::Several => weave(run, assignment),
    }
}
