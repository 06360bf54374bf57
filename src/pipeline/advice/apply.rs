//! `apply` for a mechanical cure: an atlas run in which the host makes the edit.

use anyhow::Result;

use crate::{
    domain::{
        advice::{self, Applied, NotApplied},
        conversation::refusal::Refusal,
        finding::Gap,
        id::Sha,
        request::Request,
        stage::Stage,
        triage::Triage,
    },
    git::Edit,
    pipeline::{
        assess::{self, History, Work, recipe},
        commit_message::commit_message,
        inputs::RunInputs,
        order::AtlasOrder,
        outcome::{RunOutcome, finish},
        run::Run,
    },
};

/// Makes the edit that the order's request holds.
pub fn apply(run: &Run, order: &AtlasOrder) -> Result<RunOutcome> {
    offer_afresh(run, order, None)
}

/// Makes the edit that stands in for the coder's change, if the order has one.
pub fn with_no_model(run: &Run, order: &AtlasOrder, why: String) -> Result<RunOutcome> {
    match edit_of(order) {
        Some(_) => offer_afresh(run, order, Some(&why)),
        None => Ok(RunOutcome::NeedsModel(why)),
    }
}

/// The same for a coder that has changed nothing, perhaps for the reason in `unfinished`.
pub fn edit_instead(
    run: &Run,
    order: &AtlasOrder,
    triage: &Triage,
    unfinished: Option<&Gap>,
) -> Result<Option<RunOutcome>> {
    let why = unfinished.map_or("the coder changed nothing", |gap| &gap.0);
    edit_of(order).map(|_| offer(run, order, triage, Some(why))).transpose()
}

/// The order's mechanical edit, and the request for it alone. A revision is the coder's to make.
fn edit_of(order: &AtlasOrder) -> Option<(&advice::Edit, Request)> {
    let Applied { id, edit } =
        order.request.advice.as_ref().filter(|_| order.revising.is_none())?;
    edit.as_ref().map(|edit| (edit, edit.request(id)))
}

fn offer_afresh(run: &Run, order: &AtlasOrder, why_no_repair: Option<&str>) -> Result<RunOutcome> {
    for stage in [Stage::IntentCaptured, Stage::Triaged, Stage::Verified] {
        run.enter(stage)?;
    }
    offer(run, order, &Triage::default(), why_no_repair)
}

fn offer(
    run: &Run,
    order: &AtlasOrder,
    triage: &Triage,
    why_no_repair: Option<&str>,
) -> Result<RunOutcome> {
    let already_made = || RunOutcome::Declined(Refusal::NotApplied(NotApplied::AlreadyMade));
    let Some((edit, request)) = edit_of(order) else { return Ok(already_made()) };
    // A pull request may have broken the settings.
    if let Err(mistake) = run.engine.policy(run.repo(), &order.base) {
        return Ok(RunOutcome::Refused(format!("{mistake:#}")));
    }
    let inputs = RunInputs { request: &request, ..order.inputs(triage) };
    let candidate = commit(run, inputs, edit)?;
    if run.repo().tree_of(&candidate)? == run.repo().tree_of(&order.base)? {
        return Ok(already_made());
    }
    let work = Work { candidate: Some(candidate), ..Work::default() };
    let mut result = assess::work(run, inputs, work, History::default())?;
    let repair = why_no_repair.map(|why| format!("a repair ({})", why.trim_end_matches('.')));
    result.assessment.left_out.extend(repair.map(|repair| run.engine.scrub(&repair)));
    Ok(finish(run, inputs, result)?.into())
}

fn commit(run: &Run, inputs: RunInputs, edit: &advice::Edit) -> Result<Sha> {
    let (repo, base) = (run.repo(), inputs.base);
    let advice::Edit::RemoveSkill { folder } = edit else {
        let settings = advice::edited(&recipe::settings_at(repo, base)?, edit)?;
        return recipe::commit_settings(run, inputs, settings);
    };
    let files = repo.files_under(base, folder)?.into_iter();
    let edited = repo.compose(base, &Vec::from_iter(files.map(|path| Edit::Remove { path })))?;
    repo.recommit(&edited, base, &commit_message(run, inputs, &edited, "")?)
}
